"""What well-known exports say about their columns and the quality of rows."""

import re
from dataclasses import replace
from urllib.parse import unquote

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mobviz.core.tables import Bools, Floats
from mobviz.readers.raw import RawTable
from mobviz.readers.recognition.by_values import shape
from mobviz.readers.values import (
    Column,
    is_blank,
    is_missing,
    is_true,
    matches,
    says,
    tidy,
    to_numbers,
    to_text,
)
from mobviz.readers.vocabulary import Roles, meaning, normalise, role_of, words

Names = dict[str, str]  # normalised name -> column

_ANONYMOUS = r"(anonymous|anon)?(@.*)?"
_BEFORE_SSID = r"^((?:[0-9A-Fa-f]{2}:){5}[0-9A-Fa-f]{2}|[^:]+)(?::.*)?$"
_STATED_ORDERS = {"dmy": r"dd\W?mm\W?yy", "mdy": r"mm\W?dd\W?yy", "ymd": r"yy\W?mm\W?dd"}
_HHMMSS = r"^[0-2]?\d[0-5]\d[0-5]\d$"
# A column's names, the end of a time that lacks it, the mark between them, and its digits.
_FINER_COLUMNS = (
    (("second",), r"(^|[ T])\d\d?:\d\d$", ":", 2),
    (("ms", "millis", "millisecond", "milliseconds"), r":\d\d:\d\d$|^\d{10}$", ".", 3),
)
_SLOT_S = 1_800
# Argos bounds the error of classes 3 to 1 only. The others are round figures of the right order.
_ARGOS_ERRORS_M = {"3": 250, "2": 500, "1": 1_500, "0": 5_000, "A|-1": 5_000, "B|-2": 10_000}


def prepared(table: RawTable) -> RawTable:
    """A table that the rest of the reader can take at its word."""
    if table.owner:  # its format has said all there is to say
        return table
    table = _with_partition_keys(table)
    if not table.has_header:
        return table
    for step in (_with_joined_times, _with_full_clock, _with_radius_settled):
        table = step(table, _names(table))
    # Movebank's reference data describes the animals, whatever dates and positions it also gives.
    names = _names(table)
    is_reference = "timestamp" not in names and any(name.startswith("deployon") for name in names)
    return replace(table, kind="individuals") if is_reference else table


def defines_utc(table: RawTable, column: str) -> bool:
    """Whether bare times in this column are UTC: by format, name, zone, AIS or Movebank."""
    names, said = _names(table), set(words(column))
    is_ais = "mmsi" in names and "local" not in said
    is_movebank = "locationlat" in names and normalise(column) == "timestamp"
    is_named = not said.isdisjoint(("utc", "gmt")) or normalise(column) == "basedatetime"
    zones = (table.cells[names[each]] for each in ("timezone", "tz") if each in names)
    is_stated = "local" not in said and any(says(each, "utc|gmt|z").all() for each in zones)
    return table.is_utc or is_stated or is_named or is_ais or is_movebank


def stated_date_order(table: RawTable, column: str) -> str | None:
    """From a name such as `Date (dd/mm/yyyy)`. The Danish Maritime Authority puts the day first."""
    stated = (order for order, form in _STATED_ORDERS.items() if re.search(form, column.lower()))
    return next(stated, "dmy" if "typeofmobile" in _names(table) else None)


def flagged_rows(table: RawTable, roles: Roles) -> dict[str, Bools]:
    """Reason -> rows to set aside. Movebank's `visible` sums up its marks."""
    cells, names, flagged = table.cells, _names(table), dict(table.faults)
    if "typeofmobile" in names:
        is_fixed = says(cells[names["typeofmobile"]], "base station|aton")
        flagged["base station or beacon, not a vessel"] = is_fixed
    is_outlier = np.zeros(len(cells), dtype=bool)
    if "outlier" in roles:
        marks = (name for name in names.values() if role_of(name) == "outlier")
        for name in {roles["outlier"], *marks}:
            is_outlier |= is_true(cells[name])
    if "manuallymarkedvalid" in names:
        is_outlier &= ~is_true(cells[names["manuallymarkedvalid"]])
    if "locationlat" in names and "visible" in names:
        is_outlier |= says(cells[names["visible"]], "false|0")
    flagged["marked as an outlier in the file"] = is_outlier
    if "argos_class" in roles:
        flagged["Argos class Z (invalid)"] = says(cells[roles["argos_class"]], "L?Z|-9")
    return flagged


def with_argos_errors(stated_m: Floats | float, classes: Column) -> Floats:
    """Each fix's accuracy: as stated, else that of its Argos class, else NaN."""
    found = [says(classes, f"L?({name})") for name in _ARGOS_ERRORS_M]
    errors_m = np.select(found, list(_ARGOS_ERRORS_M.values()), np.nan)
    # A column named "lc" may hold classes of land cover.
    is_argos = np.isfinite(errors_m) | says(classes, "L?Z|-9|G|GPS|NA") | is_blank(classes)
    return np.where(np.isnan(stated_m) & is_argos.all(), errors_m, stated_m)


def _names(table: RawTable) -> Names:
    return {normalise(name): name for name in table.cells.column_names}


def _with_partition_keys(table: RawTable) -> RawTable:
    """Dask, Spark and Hive move a column into the folders' names: user=anna/part.0.parquet."""
    for key, value in re.findall(r"([^/=]+)=([^/]*)/", table.file):
        if key not in table.cells.column_names:
            text = "" if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value)
            everywhere = np.zeros(len(table.cells), dtype=np.int32)
            table = table.with_column(key, pa.DictionaryArray.from_arrays(everywhere, [text]))
    return table


def _with_joined_times(table: RawTable, names: Names) -> RawTable:
    """Collars write the year, month, day, hour and minute in columns of their own."""
    cells = table.cells
    if {"d", "t", "x", "y"} <= names.keys():  # YJMob100K: a day, and a half hour within it
        day, slot = (to_numbers(cells[names[each]]) for each in "dt")
        if (slot < 48).all():
            return table.with_column("time (d, t)", pa.array((day * 48 + slot) * _SLOT_S))
    whole = {
        _part_of_time(name): name
        for name in cells.column_names
        if _part_of_time(name) and shape(cells[name]) == "integer"
    }
    others = (name for name in cells.column_names if whole and name not in whole.values())
    written = {shape(cells[name]) for name in others if meaning(name)}
    if not whole or not written.isdisjoint(("time", "epoch")):
        return table

    def joined(role: str, parts: list[str], mark: str, *last: str) -> RawTable:
        texts = (pc.utf8_lpad(tidy(cells[whole[part]]), 2, "0").cast("string") for part in parts)
        name = f"{role} ({', '.join(whole[part] for part in parts)})"
        return table.with_column(name, pc.binary_join_element_wise(*texts, *last, mark))

    if has_day := {"year", "month", "day"} <= whole.keys():
        table = joined("date", ["year", "month", "day"], "-")
    elif has_day := {"year", "doy"} <= whole.keys():
        year, day = (pd.Series(to_numbers(cells[whole[part]])) for part in ("year", "doy"))
        new_year = pd.to_datetime({"year": year, "month": 1, "day": 1}, errors="coerce")
        dates = new_year + pd.to_timedelta(day.where(day.between(1, 366)) - 1, unit="D")
        name = f"date ({whole['year']}, {whole['doy']})"
        table = table.with_column(name, pa.array(dates.dt.strftime("%Y-%m-%d")))
    if "hour" in whole and "clock" not in written and (has_day or "date" in written):
        clock: list[str] = [part for part in ("hour", "minute", "second") if part in whole]
        table = joined("time", clock, ":", *["00"] * (len(clock) == 1))
    return table


def _part_of_time(name: str) -> str | None:
    plain = "".join(word for word in words(name) if word not in ("utc", "gmt", "local", "gps"))
    short = {"yr": "year", "mon": "month", "hr": "hour", "min": "minute", "sec": "second"}
    short |= dict.fromkeys(("dayofyear", "yday", "julianday"), "doy")
    return short.get(plain, plain if plain in (*short.values(), "day") else None)


def _with_full_clock(table: RawTable, names: Names) -> RawTable:
    """Loggers write 093005 for the time of day, or keep the seconds or milliseconds apart."""
    if not (name := next((n for n in names.values() if role_of(n) == "time"), None)):
        return table
    top = tidy(table.cells[name][:200])
    has_date = any(role_of(each) == "date" for each in names.values())
    if has_date and matches(top, _HHMMSS).all() and matches(top, r"^\d{6}").any():
        padded = pc.utf8_lpad(tidy(table.cells[name]), 6, "0")
        return table.with_column(name, pc.replace_substring_regex(padded, r"^(..)(..)", r"\1:\2:"))
    for spellings, ending, mark, digits in _FINER_COLUMNS:
        finer = next((names[each] for each in spellings if each in names), None)
        is_lacking = finer and matches(top, ending).all()
        if is_lacking and (to_numbers(table.cells[finer]) < 10**digits).all():
            texts = tidy(table.cells[name]), pc.utf8_lpad(tidy(table.cells[finer]), digits, "0")
            joined = pc.binary_join_element_wise(*(each.cast("string") for each in texts), mark)
            return table.with_column(name, joined)
    return table


def _with_radius_settled(table: RawTable, names: Names) -> RawTable:
    """RFC 2866 and RFC 3580, and the table that FreeRADIUS keeps."""

    def cells(name: str) -> Column:
        return to_text(table.cells[names[name]]).cast("string")

    if "calledstationid" in names:
        table = table.with_column(
            names["calledstationid"], _access_points(cells("calledstationid"))
        )
    if {"username", "callingstationid"} <= names.keys():  # an outer name hides who it is
        is_hidden = says(cells("username"), _ANONYMOUS)
        user = pc.if_else(is_hidden, cells("callingstationid"), cells("username"))
        table = table.with_column(names["username"], user)
    if "acctstatustype" in names:
        status = cells("acctstatustype")
        for code, word in enumerate(("Start", "Stop", "Interim-Update"), start=1):
            status = pc.if_else(says(status, str(code)), word, status)
        table = table.with_column(names["acctstatustype"], status)
    if {"acctstoptime", "acctupdatetime"} <= names.keys():  # open, but known until its last update
        is_open = is_missing(cells("acctstoptime"))
        end = pc.if_else(is_open, cells("acctupdatetime"), cells("acctstoptime"))
        table = table.with_column(names["acctstoptime"], end)
    return table


def _access_points(stations: Column) -> Column:
    """Without the network's name after the colon, and with each address spelled in one way."""
    written = pc.unique(stations)
    names = pc.replace_substring_regex(
        pc.utf8_trim_whitespace(written), _BEFORE_SSID, r"\1"
    ).to_pandas()
    digits = names.str.upper().str.replace("[-:.]", "", regex=True)
    address = digits.where(digits.str.fullmatch("[0-9A-F]{12}"), names)
    spelled = pa.array(names.groupby(address).transform("first"), pa.string())
    return spelled.take(pc.index_in(stations, written))
