"""The `mobviz` command: check the files, then open the dashboard on them."""

import argparse
import sys
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from importlib.metadata import version
from ipaddress import ip_address
from typing import TYPE_CHECKING, Any, NoReturn

from mobviz.errors import InputError
from mobviz.locations import APP_ROOT

if TYPE_CHECKING:
    from mobviz.dataset import Dataset

_CHOICES = ("timezone", "columns", "kind", "date_order", "bare_times", "max_gigabytes")
_MOST_LISTED = 5


def main(argv: Sequence[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    try:
        options = _parse(argv)
        data = load_launch_data(argv)
    except InputError as error:
        _say(f"mobviz: {error}", sys.stderr)
        return 2
    if options.check and data:
        _say("\n".join(_describe(data)), sys.stdout)
    else:
        _launch(options, argv)
    return 0


def load_launch_data(argv: Sequence[str]) -> "Dataset | None":
    """The dataset that these arguments name, if any."""
    return _load_once(tuple(argv))


def launch_request(argv: Sequence[str]) -> tuple[list[str], dict[str, Any]]:
    """The paths among the arguments, and the choices for `load`."""
    options = vars(_parse(argv))
    return options["paths"], {name: options[name] for name in _CHOICES if options[name] is not None}


# The dashboard runs in the command's process, and gets the dataset that the command checked.
@lru_cache(maxsize=1)
def _load_once(argv: tuple[str, ...]) -> "Dataset | None":
    paths, choices = launch_request(argv)
    if not paths:
        return None
    from mobviz.readers import load

    return load(paths, **choices)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See mobviz --help.")


def _parse(argv: Sequence[str]) -> argparse.Namespace:
    parser = _Parser(prog="mobviz", description="Open the dashboard on your files or on samples.")
    parser.add_argument("paths", nargs="*", metavar="PATH", help="files, folders or archives")
    parser.add_argument(
        "--check", action="store_true", help="print what was read and set aside, and stop"
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="print the version and stop")
    add = parser.add_argument_group("reading, where the files leave it open").add_argument
    add("--timezone", metavar="ZONE", help="such as Europe/Rome; by default from the coordinates")
    add(
        "--columns",
        type=_columns,
        help="user=bird,time=when; or the roles in file order, such as lat,lon,_,time",
    )
    add("--kind", help="fixes, visits, events, encounters, ties or places")
    add("--date-order", metavar="ORDER", help="dmy, mdy or ymd, for dates such as 07/09/2019")
    add("--bare-times", metavar="CLOCK", help="local (the default) or utc, for times with no zone")
    add("--max-gigabytes", type=float, metavar="GB", help="raise or lower the limit on input size")
    add = parser.add_argument_group("serving").add_argument
    add("--port", type=_port, help="by default 8501, or the next that is free")
    add(
        "--address",
        type=_address,
        help="to listen on; by default 127.0.0.1, so that only this machine connects",
    )
    add("--no-browser", action="store_true", help="do not open a browser")
    options = parser.parse_intermixed_args(argv)
    for name in ("check", *_CHOICES):
        if getattr(options, name) and not options.paths:
            parser.error(f"--{name.replace('_', '-')} needs a PATH")
    return options


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        print(f"mobviz {version('mobviz')}")
        parser.exit()


def _columns(text: str) -> dict[str, str | None] | list[str]:
    entries = [entry.strip() for entry in text.split(",")]
    if "=" not in text:
        return entries
    pairs = [entry.partition("=") for entry in entries]
    by_role = {role.strip(): column.strip() or None for role, _, column in pairs}
    if len(by_role) < len(pairs) or not all(equals for _, equals, _ in pairs):
        raise argparse.ArgumentTypeError("write each role once, as role=column")
    return by_role


def _port(text: str) -> int:
    if not (text.isdecimal() and 0 < int(text) < 2**16):
        raise argparse.ArgumentTypeError(f"{text!r} is not a port from 1 to 65535")
    return int(text)


def _address(text: str) -> str:
    try:
        return text if text == "localhost" else str(ip_address(text))
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not an address such as 127.0.0.1") from None


def _launch(options: argparse.Namespace, argv: Sequence[str]) -> None:
    """Streamlit finds .streamlit/config.toml beside app.py, whatever the working directory."""
    from streamlit.web.cli import main as streamlit

    settings = {"port": options.port, "address": options.address, "headless": options.no_browser}
    flags = [f"--server.{name}={value}" for name, value in settings.items() if value]
    streamlit(["run", str(APP_ROOT / "app.py"), *flags, "--", *argv], prog_name="streamlit")


def _describe(data: "Dataset") -> list[str]:
    from mobviz.coverage import time_span

    report = data.report
    layouts = Counter((each.format, each.kind, *each.columns.items()) for each in report.files)
    lines = []
    for (form, kind, *columns), files in layouts.items():
        roles = ", ".join(f"{role}={column}" for role, column in columns)
        lines.append(f"{files:,} {form} table{'s' * (files > 1)} of {kind}: {roles}")
    lines.append(f"Individuals: {len(data.users):,} ({_some(data.users)})")
    if data.users:
        first, last = time_span(data)
        lines.append(f"Period: {first:%Y-%m-%d %H:%M:%S} to {last:%Y-%m-%d %H:%M:%S}")
    lines.append(f"Zone: {data.timezone} ({report.timezone_source})")
    if data.user_timezones:
        lines.append(f"In a zone of their own: {len(data.user_timezones):,}")
    if report.has_bare_times:
        lines.append("Some times have no zone: --bare-times says whether they are local or utc.")
    if data.copies:
        lines.append(f"Copies: {_some([f'{a} of {b}' for a, b in data.copies.items()])}")
    lines.append(
        f"Rows: {report.rows_read:,} read = {report.rows_kept:,} kept "
        f"+ {len(report.set_aside):,} set aside"
    )
    for reason, count in report.reasons.items():
        example = report.set_aside[report.set_aside["reason"] == reason].iloc[0]
        lines.append(f"  {count:,} {reason}, first in {example['file']}, row {example['row']:,}")
    return [*lines, *report.notes]


def _some(names: Sequence[str]) -> str:
    return ", ".join(names[:_MOST_LISTED]) + ", ..." * (len(names) > _MOST_LISTED)


def _say(text: str, stream: Any) -> None:
    """Ids may hold terminal control codes, or letters that the terminal cannot show."""
    inert = "".join(
        each if each.isprintable() or each == "\n" else repr(each)[1:-1] for each in text
    )
    encoding = stream.encoding or "utf-8"
    print(inert.encode(encoding, "backslashreplace").decode(encoding), file=stream)


if __name__ == "__main__":
    sys.exit(main())
