"""What the commands share: the options for reading, and a safe way to print."""

import argparse
import os
from pathlib import Path
from typing import Any, NoReturn

from mobviz.core.errors import InputError

_CHOICES = (
    *("timezone", "columns", "kind", "date_order", "bare_times", "crs", "decimal_mark"),
    *("time_zero", "scan_interval", "max_gigabytes"),
)


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See {self.prog} --help.")


def add_reading_options(parser: Parser) -> None:
    add = parser.add_argument_group("reading, where the files leave it open").add_argument
    add("--timezone", metavar="ZONE", help="such as Europe/Rome; by default from the coordinates")
    add(
        "--columns",
        type=_columns,
        help="user=bird,time=when; or the roles in file order, such as lat,lon,_,time",
    )
    add("--kind", help="fixes, visits, events, encounters, ties, places or individuals")
    add("--date-order", metavar="ORDER", help="dmy, mdy or ymd, for dates such as 07/09/2019")
    add("--bare-times", metavar="CLOCK", help="local (the default) or utc, for times with no zone")
    add("--crs", help="of x and y that are not degrees, such as EPSG:32621")
    add("--decimal-mark", metavar="MARK", help=". or , for numbers such as 1.200")
    add("--time-zero", metavar="TIME", help="from which times count, such as '2010-12-06 13:00'")
    add("--scan-interval", metavar="SPAN", help="how long a reading of contact lasts, such as 20s")
    add("--max-gigabytes", type=float, metavar="GB", help="raise or lower the limit on input size")


def reading_choices(options: argparse.Namespace) -> dict[str, Any]:
    """The arguments for `load`."""
    return {name: value for name in _CHOICES if (value := getattr(options, name)) is not None}


def as_path(text: str) -> Path:
    return Path(os.path.expanduser(text))  # noqa: PTH111 (Path.expanduser may raise)


def say(text: str, stream: Any) -> None:
    """Ids may hold terminal control codes, or letters that the terminal cannot show."""
    inert = "".join(
        each if each.isprintable() or each == "\n" else repr(each)[1:-1] for each in text
    )
    encoding = stream.encoding or "utf-8"
    print(inert.encode(encoding, "backslashreplace").decode(encoding), file=stream)


def _columns(text: str) -> dict[str, str | None] | list[str]:
    entries = [entry.strip() for entry in text.split(",")]
    if "=" not in text:
        return entries
    pairs = [entry.partition("=") for entry in entries]
    by_role = {role.strip(): column.strip() or None for role, _, column in pairs}
    if len(by_role) < len(pairs) or not all(equals for _, equals, _ in pairs):
        raise argparse.ArgumentTypeError("write each role once, as role=column")
    return by_role
