"""Run an analysis once per dataset and settings.

Results are kept on the dataset itself, so those of an upload are its owner's alone and go when it
goes; and no key can be stale, since none is a digest of the data.
"""

from collections.abc import Callable, Hashable
from inspect import signature
from typing import Any, Protocol, TypeVar

from mobviz.runtime import jobs
from mobviz.runtime.memo import Memo

Result = TypeVar("Result")


class Source(Protocol):
    @property
    def memo(self) -> Memo: ...


def compute(
    analysis: Callable[..., Result],
    data: Source,
    *args: Any,
    label: str | None = None,
    **kwargs: Any,
) -> Result:
    """`analysis(data, *args, **kwargs)`, remembered. Do not change what it returns.

    Give a `label` to whatever can take over a tenth of a second. On a server it then takes its
    turn and shows that label, with a bar if the analysis has a `progress` parameter.
    """
    key = _key((analysis, args, kwargs))
    if label is None or key in data.memo:
        return data.memo.get(key, lambda: analysis(data, *args, **kwargs))
    with jobs.job(label, (id(data), key)) as progress:
        reports = {"progress": progress} if "progress" in signature(analysis).parameters else {}
        return data.memo.get(key, lambda: analysis(data, *args, **kwargs, **reports))


class _Same:
    """Equal only for the very same object, which it keeps alive so that its id is not reused."""

    def __init__(self, value: object) -> None:
        self._value = value

    def __hash__(self) -> int:
        return id(self._value)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Same) and other._value is self._value


def _key(value: object) -> Hashable:
    if isinstance(value, dict):
        return tuple((name, _key(each)) for name, each in sorted(value.items()))
    if isinstance(value, list | tuple):
        return tuple(_key(each) for each in value)
    try:
        hash(value)
    except TypeError:
        return _Same(value)
    return value
