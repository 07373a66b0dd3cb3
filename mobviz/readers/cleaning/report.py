"""What a load reports: the rows kept and set aside, and remarks on a dataset read without fault."""

import re
from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mobviz.core.dataset import Dataset
from mobviz.core.errors import InputError
from mobviz.core.read_report import FileReading, ReadReport
from mobviz.core.tables import MICROS_PER_SECOND, Bools, Ints
from mobviz.readers.choices import offset_zone
from mobviz.readers.cleaning.fixes import IMPOSSIBLE_JUMP, SAME_INSTANT
from mobviz.readers.errors import Question
from mobviz.readers.rows import ROWS_PER_TABLE, TIME_COLUMNS, Part, Rows
from mobviz.readers.values import START, STOP, Column
from mobviz.readers.values.times import BARE, utc_offsets
from mobviz.readers.vocabulary import ROLES


def describe_files(parts: list[Part]) -> tuple[FileReading, ...]:
    """The two sides of a call are two parts of one table."""
    return tuple(
        FileReading(p.table.file, p.table.format, p.kind, p.row_count, p.roles, "bare" in p.clocks)
        for p in {part.number: part for part in parts}.values()
    )


def count_records(rows: Rows) -> int:
    """The rows of the files that these stand for.

    A visit from a log may be two. `records`, where it is known, counts the readings that an
    encounter joins, and is 0 for the callee's side of a call.
    """
    count = int(np.nan_to_num(rows["records"], nan=1).sum()) if "records" in rows else len(rows)
    return count + (int((rows["start_origin"] >= 0).sum()) if "start_origin" in rows else 0)


def set_aside_table(ledger: list[tuple[str, Rows]], parts: list[Part], zone: str) -> pd.DataFrame:
    if not ledger:
        return ReadReport().set_aside
    entries = [
        (reason, rows.take(rows["records"] != 0) if "records" in rows else rows)
        for reason, rows in ledger
    ]
    for reason, rows in ledger:
        if "start_origin" in rows:
            starts = rows.take(rows["start_origin"] >= 0)
            entries.append((reason, starts.assign(origin=starts["start_origin"])))
    tables = [_as_text(reason, rows, zone) for reason, rows in entries]
    table = pa.concat_tables(tables, promote_options="default").sort_by("origin").to_pandas()
    number, row = np.divmod(table["origin"].to_numpy(), ROWS_PER_TABLE)
    files = {part.number: part.table.file for part in parts}
    table = table.assign(file=pd.Series(number).map(files).astype("str"), row=row)
    return table[["reason", "file", "row", *(role for role in ROLES if role in table)]]


def refuse_nothing_kept(report: ReadReport, name: str) -> None:
    if report.rows_kept:
        return
    if not report.rows_read:
        raise InputError(f"{name} is empty: it has a header but no rows.")
    counts = ", ".join(f"{count:,}: {reason}" for reason, count in report.reasons.items())
    raise Question(f"{name}: no row can be used ({counts}).")


def joined_ids(columns: Iterable[pd.Series]) -> pd.Index:
    """The ids of these id columns, each once."""
    return pd.Index([], dtype="str").append([each.cat.categories for each in columns]).unique()


def remarks_on(data: Dataset, report: ReadReport, people: pd.Index) -> Iterator[str]:
    tied = data.ties["user_a"].cat.categories
    places = joined_ids(each["place"] for each in (data.sessions, data.events, data.encounters))
    listed = data.listed_places["place"]
    if len(listed) and (unlisted := len(places.difference(listed))):
        yield f"No coordinates for {unlisted:,} of the {len(places):,} places."
    if len(people) and len(tied) and (strangers := len(tied.difference(people))):
        yield f"No records for {strangers:,} of the {len(tied):,} individuals in ties."
    for ids in (people.append(tied).unique(), places):
        if twins := _look_alikes(ids):
            yield f"{' and '.join(twins)} differ only in case or spelling, and count as two."
    clashes = report.set_aside["reason"].isin([IMPOSSIBLE_JUMP, SAME_INSTANT]).sum()
    if clashes > max(len(data.fixes) / 5, 1):
        yield (
            f"{clashes:,} fixes clash with others of the same individual. Check that the id column "
            "tells individuals apart and that the times have not been rounded."
        )
    if people.empty and data.ties["count"].any():
        yield (
            "These pairs are read as ties: a call or a message is no meeting. If they are "
            "meetings with times, read the table as encounters."
        )


def _as_text(reason: str, rows: Rows, zone: str) -> pa.Table:
    columns = {"reason": pa.repeat(reason, len(rows)), "origin": pa.array(rows["origin"])}
    for name, values in rows.columns.items():
        if name not in (*ROLES, "moment"):
            continue
        if isinstance(values, Column):  # as it was written
            text = values
        elif name in TIME_COLUMNS:
            is_bare = rows.columns.get(f"{name}_offset", np.zeros(len(rows))) == BARE
            text = _times(values, is_bare, zone)
        elif name == "status":
            text = pa.array(
                np.select([values == START, values == STOP], ["Start", "Stop"], "Interim")
            )
        else:
            text = pa.array(values, from_pandas=True)
        columns["time" if name == "moment" else name] = text.cast(pa.string())
    return pa.table(columns)


def _times(micros: Ints, is_bare: Bools, zone: str) -> pa.Array:
    """On the zone's clock. Arrow is not told the zone, since it may know none on Windows."""
    ahead = np.where(is_bare, 0, utc_offsets(micros, zone))
    clock = pa.array(micros + ahead, pa.timestamp("us")).cast(pa.string())
    distinct, at = np.unique(ahead // (60 * MICROS_PER_SECOND), return_inverse=True)
    offsets = (re.sub("UTC|:", "", offset_zone(minutes)) or "+0000" for minutes in distinct)
    endings = ["Z" if zone == "UTC" else each for each in offsets]
    ending = pc.if_else(is_bare, "", pa.array(endings, pa.string()).take(at))
    return pc.binary_join_element_wise(pc.replace_substring(clock, ".000000", ""), ending, "")


def _look_alikes(ids: pd.Index) -> list[str]:
    plain = pd.Index(pc.utf8_normalize(pa.array(ids, pa.string()), "NFKC").to_pandas())
    plain = plain.str.lower().str.rstrip(".")
    again = plain[plain.duplicated()]
    return list(ids[plain == again[0]][:2]) if len(again) else []
