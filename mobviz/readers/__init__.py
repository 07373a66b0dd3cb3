"""Files to a Dataset: sources -> formats -> recognition -> interpretation -> cleaning."""

from collections.abc import Mapping
from typing import Any

from mobviz.core.dataset import Dataset
from mobviz.core.errors import InputError
from mobviz.readers.assembly import assemble
from mobviz.readers.choices import BARE_TIMES, DATE_ORDERS, Columns, Layout, checked_zone, one_of
from mobviz.readers.limits import MAX_GIGABYTES, Budget
from mobviz.readers.reading import Reader
from mobviz.readers.sources import Source, list_files
from mobviz.readers.study import open_study
from mobviz.runtime.memory import release_unused
from mobviz.runtime.parallel import Progress

__all__ = ["load"]

_SHARE_SPENT_READING = 0.8
_MOST_FILES_NAMED = 5


def load(
    source: Source,
    timezone: str | None = None,
    columns: Columns | None = None,
    *,
    kind: str | None = None,
    date_order: str | None = None,
    bare_times: str | None = None,
    crs: str | int | None = None,
    per_file: Mapping[str, Mapping[str, Any]] | None = None,
    max_gigabytes: float = MAX_GIGABYTES,
    progress: Progress | None = None,
) -> Dataset:
    """Read mobility records. Raises `InputError`, naming the cause, for what cannot be read.

    source: a file, folder, archive, DataFrame or open binary file; a list of them; or a mapping
        from names to bytes or DataFrames. A study that `Dataset.save` wrote is given alone.
    timezone: the zone of everyone's hours and weekdays. By default each person's is found from
        the coordinates, else from the offsets in the file, else it is UTC.
    columns: {role: name or position from 0}, or the roles in file order with None to skip one.
    kind: "fixes", "visits", "events", "encounters", "ties" or "places".
    date_order: "dmy", "mdy" or "ymd", for dates such as 07/09/2019.
    bare_times: whether times with no zone are "local" (the default) or "utc".
    per_file: {file: {"kind": ..., "columns": ...}}, where files differ. Kind "skip" leaves one out.
    max_gigabytes: the most that the files may unpack to.
    """
    zone = checked_zone(timezone)
    layout = Layout.checked(kind, columns)
    layouts = _checked_layouts(per_file or {})
    date_order = one_of("date order", date_order, DATE_ORDERS)
    bare_times = one_of("reading of bare times", bare_times, BARE_TIMES)
    crs = None if crs is None else f"EPSG:{crs}" if str(crs).isdecimal() else str(crs)
    if not (isinstance(max_gigabytes, int | float) and max_gigabytes > 0):
        raise InputError(f"The size limit must be a positive number, not {max_gigabytes!r}.")

    budget = Budget(max_gigabytes)
    listing = list_files(source, budget)
    if any(file.is_study for file in listing.files):
        has_choices = any((zone, kind, layout.columns, per_file, date_order, bare_times, crs))
        return open_study(listing, budget, has_choices=has_choices)
    reader = Reader(listing, budget, layout, layouts, date_order, bare_times, crs)
    parts = reader.read(progress and (lambda done: progress(done * _SHARE_SPENT_READING)))
    if unread := sorted(listing.passed_over):
        more = f" and {rest:,} more" if (rest := len(unread[_MOST_FILES_NAMED:])) else ""
        reader.notes.append(f"Not read as data: {', '.join(unread[:_MOST_FILES_NAMED])}{more}.")
    listing.files.clear()  # their bytes are no longer needed
    release_unused()
    data = assemble(parts, zone, listing.title, reader.notes)
    if progress:
        progress(1.0)
    return data


def _checked_layouts(per_file: Mapping[str, Mapping[str, Any]]) -> dict[str, Layout]:
    try:
        return {name: Layout.checked(**choices) for name, choices in per_file.items()}
    except (TypeError, AttributeError) as error:
        raise InputError('Give per_file as {file: {"kind": ..., "columns": ...}}.') from error
