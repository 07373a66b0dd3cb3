"""The `mobviz` command: check the files, then open the dashboard on them."""

import argparse
import sys
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from ipaddress import ip_address
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mobviz import __version__
from mobviz.batch import command
from mobviz.batch.manifest import holds_results
from mobviz.errors import InputError
from mobviz.locations import APP_ROOT
from mobviz.terminal import Parser, add_reading_options, as_path, reading_choices, say

if TYPE_CHECKING:
    from mobviz.batch.results import Results
    from mobviz.dataset import Dataset

_MOST_LISTED = 5


def main(argv: Sequence[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    try:
        if _asks_for_batch(argv):
            return command.main(argv[1:])
        options = _parse(argv)
        results, data = launch_results(argv), load_launch_data(argv)
    except InputError as error:
        say(f"mobviz: {error}", sys.stderr)
        return 2
    if options.check and results:
        say("\n".join(command.describe(results)), sys.stdout)
    elif options.check and data:
        say("\n".join(_describe(data)), sys.stdout)
    else:
        _launch(options, argv)
    return 0


def launch_results(argv: Sequence[str]) -> "Results | None":
    """The folder of batch results that these arguments name, if any."""
    paths, choices = launch_request(argv)
    if not names_results(argv):
        return None
    if len(paths) > 1 or choices:
        raise InputError("A folder of batch results is opened alone, with no options for reading.")
    from mobviz.batch.results import open_results

    return open_results(paths[0])


def names_results(argv: Sequence[str]) -> bool:
    """Whether a path among the arguments is a folder of batch results, finished or not."""
    try:
        paths = _parse(argv).paths
    except InputError:
        return False
    return any(holds_results(as_path(path)) for path in paths if path)


def load_launch_data(argv: Sequence[str]) -> "Dataset | None":
    """The dataset that these arguments name, if any."""
    return _load_once(tuple(argv))


def launch_request(argv: Sequence[str]) -> tuple[list[str], dict[str, Any]]:
    """The paths among the arguments, and the choices for `load`."""
    options = _parse(argv)
    return options.paths, reading_choices(options)


def _asks_for_batch(argv: Sequence[str]) -> bool:
    """A file or folder named batch still opens in the dashboard, which has no --out."""
    if list(argv[:1]) != ["batch"]:
        return False
    words = {word.partition("=")[0] for word in argv}
    return not Path("batch").exists() or not words.isdisjoint(("--out", "--help", "-h"))


# The dashboard runs in the command's process, and gets the dataset that the command checked.
@lru_cache(maxsize=1)
def _load_once(argv: tuple[str, ...]) -> "Dataset | None":
    paths, choices = launch_request(argv)
    if not paths or names_results(argv):
        return None
    from mobviz.readers import load

    return load(paths, **choices)


def _parse(argv: Sequence[str]) -> argparse.Namespace:
    parser = Parser(
        prog="mobviz",
        description="Open the dashboard on your files, on a folder of batch results or on samples.",
        epilog="To compute everyone's results without a browser, see mobviz batch --help.",
    )
    parser.add_argument("paths", nargs="*", metavar="PATH", help="files, folders or archives")
    parser.add_argument(
        "--check", action="store_true", help="print what was read and set aside, and stop"
    )
    parser.add_argument("--version", action="version", version=f"mobviz {__version__}")
    add_reading_options(parser)
    add = parser.add_argument_group("serving").add_argument
    add("--port", type=_port, help="by default 8501, or the next that is free")
    add(
        "--address",
        type=_address,
        help="to listen on; by default 127.0.0.1, so that only this machine connects",
    )
    add("--no-browser", action="store_true", help="do not open a browser")
    options = parser.parse_intermixed_args(argv)
    for name in ("check", *reading_choices(options)):
        if getattr(options, name) and not options.paths:
            parser.error(f"--{name.replace('_', '-')} needs a PATH")
    return options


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


if __name__ == "__main__":
    sys.exit(main())
