"""An attribute that is computed on first use, once, whichever threads ask for it."""

from collections.abc import Callable
from threading import RLock
from typing import TYPE_CHECKING, Any
from weakref import WeakValueDictionary

_locks: WeakValueDictionary[tuple[int, str], Any] = WeakValueDictionary()

if TYPE_CHECKING:
    from functools import cached_property as cached_property  # noqa: TID251
else:

    class cached_property:
        """As in functools, but with a lock for each instance.

        Python 3.11 has one for all, so that visitors wait for each other, and 3.12 has none.
        """

        def __init__(self, compute: Callable[[Any], Any]) -> None:
            self._compute, self._name, self.__doc__ = compute, compute.__name__, compute.__doc__

        def __get__(self, instance: Any, owner: type | None = None) -> Any:
            if instance is None:
                return self
            with _locks.setdefault((id(instance), self._name), RLock()):
                if self._name not in vars(instance):
                    vars(instance)[self._name] = self._compute(instance)
            return vars(instance)[self._name]
