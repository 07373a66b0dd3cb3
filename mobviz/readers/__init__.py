"""Files to a Dataset, in four steps.

1. `sources` lists the files in folders and archives, within the limits of `unpacking`.
2. `formats` turns each file into a `RawTable` of cells.
3. `recognition` gives its columns roles, reads their `values` as a `Part`, and settles who is who.
4. `cleaning` puts the parts' `Rows` together in order, and accounts for each row left out.
"""

from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any

from mobviz.core.dataset import Dataset
from mobviz.core.errors import InputError
from mobviz.readers.choices import Columns, ReadOptions, checked_zone
from mobviz.readers.cleaning import assemble
from mobviz.readers.errors import refusing
from mobviz.readers.recognition import Reader
from mobviz.readers.sources import Source, list_files
from mobviz.readers.study import open_study
from mobviz.readers.unpacking import MAX_GIGABYTES, Budget
from mobviz.runtime.memory import release_unused
from mobviz.runtime.parallel import Progress, part_of

__all__ = ["load"]

_SHARE_SPENT_READING = 0.8
_LARGE_BYTES = 2**26  # below this, handing memory back and taking it again costs more than it saves


def load(
    source: Source,
    timezone: str | None = None,
    columns: Columns | None = None,
    *,
    kind: str | None = None,
    date_order: str | None = None,
    bare_times: str | None = None,
    crs: str | int | None = None,
    decimal_mark: str | None = None,
    time_zero: str | datetime | None = None,
    scan_interval: timedelta | str | None = None,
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
    kind: "fixes", "visits", "events", "encounters", "ties", "places" or "individuals".
    date_order: "dmy", "mdy" or "ymd", for dates such as 07/09/2019.
    bare_times: whether times with no zone are "local" (the default) or "utc".
    crs: the coordinate system of x and y, such as "EPSG:32621".
    decimal_mark: "." or ",", for numbers such as 1.200.
    time_zero: the moment from which times such as 0, 20, 40 count, such as "2010-12-06 13:00".
    scan_interval: how long one reading of a contact lasts. By default the times show it.
    per_file: {file, folder or archive: its own choices}, from `columns` to `scan_interval`.
        The kind "skip" leaves it out.
    max_gigabytes: the most that the files may unpack to.
    """
    zone = checked_zone(timezone)
    choices = ReadOptions.checked(
        kind=kind,
        columns=columns,
        date_order=date_order,
        bare_times=bare_times,
        crs=crs,
        decimal_mark=decimal_mark,
        time_zero=time_zero,
        scan_interval=scan_interval,
    )
    with refusing(
        'Give per_file as {file: {"kind": ..., "columns": ...}}.', TypeError, AttributeError
    ):
        own_choices = {name: ReadOptions.checked(**own) for name, own in (per_file or {}).items()}
    if not (isinstance(max_gigabytes, int | float) and max_gigabytes > 0):
        raise InputError(f"The size limit must be a positive number, not {max_gigabytes!r}.")

    budget = Budget(max_gigabytes)
    listing = list_files(source, budget)
    if any(file.is_study for file in listing.files):
        has_choices = bool(zone or per_file) or choices != ReadOptions()
        return open_study(listing, budget, has_choices=has_choices)
    reader = Reader(listing, budget, choices, own_choices)
    parts, attributes = reader.read(part_of(progress, 0, _SHARE_SPENT_READING))
    listing.files.clear()  # their bytes are no longer needed
    if budget.spent_bytes > _LARGE_BYTES:
        release_unused()
    data = assemble(parts, zone, listing.title, reader.notes)
    if progress:
        progress(1.0)
    return replace(data, attributes=attributes)
