"""What results depend on: the records, the settings and the code."""

import json
from collections.abc import Collection, Mapping
from dataclasses import asdict, fields
from datetime import timedelta
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mobviz import __version__
from mobviz.batch.job import BatchOptions
from mobviz.batch.manifest import FORMAT, FORMAT_VERSION, Manifest
from mobviz.core.coverage import time_span
from mobviz.core.dataset import Dataset
from mobviz.core.tables import codes, to_micros
from mobviz.core.visits import VisitRules
from mobviz.runtime.parallel import thread_map

_TIMED_TABLES = ("fixes", "sessions", "events", "encounters")
_TABLES = (*_TIMED_TABLES, "ties", "listed_places")
_DURATIONS = {
    each.name
    for each in (*fields(BatchOptions), *fields(VisitRules))
    if "timedelta" in str(each.type)
}
_PRESENTATION = ("ui", "views", "plots")


def describe(data: Dataset, people: Collection[str] | None, settings: BatchOptions) -> Manifest:
    """The manifest of a run that has yet to begin."""
    first, last = time_span(data)
    chosen = None if people is None else {"count": len(people), "sha256": _digest(sorted(people))}
    return {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "finished": False,
        "mobviz": {"version": __version__, "code_sha256": code_digest()},
        "input": {
            "sha256": input_digest(data),
            "name": data.name,
            "synthetic": data.synthetic,
            "people": len(data.users),
            "records": sum(len(getattr(data, name)) for name in _TIMED_TABLES),
            "rows_set_aside": len(data.report.set_aside),
            "timezone": data.timezone,
            "relative_time": data.relative_time,
            "first": first.isoformat(),
            "last": last.isoformat(),
        },
        "settings": {"people": chosen, **as_json(asdict(settings) | asdict(data.rules))},
        "analyses": {},  # what each one settled on
        "skipped": {},
        "tables": {},
    }


def difference(stored: Manifest, wanted: Manifest) -> str | None:
    """Why the stored results are not those of the wanted run."""
    if stored["input"]["sha256"] != wanted["input"]["sha256"]:
        return "other input, or input that was read in another way"
    if stored["mobviz"] != wanted["mobviz"]:
        return f"another version or build of mobviz ({stored['mobviz']['version']})"
    changes = [
        "other people" if name == "people" else f"{name} was {json.dumps(earlier)}"
        for name, value in wanted["settings"].items()
        if (earlier := stored["settings"].get(name)) != value
    ]
    return f"other settings ({'; '.join(changes)})" if changes else None


def as_json(values: Mapping[str, Any]) -> dict[str, Any]:
    """Durations become seconds, under a name that ends in _s."""

    def plain(value: Any) -> Any:
        return value.total_seconds() if isinstance(value, timedelta) else np.array(value).tolist()

    return {name + "_s" * (name in _DURATIONS): plain(value) for name, value in values.items()}


def input_digest(data: Dataset) -> str:
    """Of every value as it was read, so it covers the files and the choices made in reading."""
    columns = [(name, each) for name in _TABLES for _, each in getattr(data, name).items()]
    digests = thread_map(lambda named: [named[0], named[1].name, _of_column(named[1])], columns)
    zones = data.timezone, dict(data.user_timezones)
    whole = [] if data.whole is data else [input_digest(data.whole)]  # a selection's visits use it
    return _digest([digests, zones, dict(data.copies), data.report.rows_read, *whole])


@cache
def code_digest() -> str:
    """Two builds from different commits can carry one version number."""
    root = Path(__file__).parents[1]
    files = sorted(path.relative_to(root).parts for path in root.rglob("*.py"))
    kept = (parts for parts in files if parts[0] not in _PRESENTATION)
    return _digest([root.joinpath(*parts).read_text(encoding="utf-8") for parts in kept])


def _of_column(column: pd.Series) -> str:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return _digest(column.cat.categories.tolist()) + _of_array(codes(column))
    if isinstance(column.dtype, pd.DatetimeTZDtype):
        return _of_array(to_micros(column))
    values = column.to_numpy()
    return _digest(list(map(str, values))) if values.dtype == object else _of_array(values)


def _of_array(values: np.ndarray) -> str:
    return sha256(np.ascontiguousarray(values).view(np.uint8).data).hexdigest()


def _digest(value: object) -> str:
    return sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
