"""The `mobviz` command: check the files, then open the dashboard on them."""

import argparse
import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from mobviz.batch import command
from mobviz.core.errors import InputError
from mobviz.runtime.locations import APP_ROOT
from mobviz.runtime.terminal import say
from mobviz.ui.launch import launch_results, load_launch_data, parse_options

if TYPE_CHECKING:
    from mobviz.core.dataset import Dataset

_MOST_LISTED = 5


def main(argv: Sequence[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    try:
        if _asks_for_batch(argv):
            return command.main(argv[1:])
        options = parse_options(argv)
        results, data = launch_results(argv), load_launch_data(argv)
        if options.check and results:
            results.verify()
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


def _asks_for_batch(argv: Sequence[str]) -> bool:
    """A file or folder named batch still opens in the dashboard, which has no --out."""
    if list(argv[:1]) != ["batch"]:
        return False
    words = {word.partition("=")[0] for word in argv}
    return not Path("batch").exists() or not words.isdisjoint(("--out", "--help", "-h"))


def _launch(options: argparse.Namespace, argv: Sequence[str]) -> None:
    """Streamlit finds .streamlit/config.toml beside app.py, whatever the working directory."""
    from streamlit.web.cli import main as streamlit

    settings = {"port": options.port, "address": options.address, "headless": options.no_browser}
    flags = [f"--server.{name}={value}" for name, value in settings.items() if value]
    streamlit(["run", str(APP_ROOT / "app.py"), *flags, "--", *argv], prog_name="streamlit")


def _describe(data: "Dataset") -> list[str]:
    from mobviz.core.coverage import time_span

    report = data.report
    layouts = Counter((each.format, each.kind, *each.columns.items()) for each in report.files)
    lines = []
    for (form, kind, *columns), files in layouts.items():
        roles = ", ".join(f"{role}={column}" for role, column in columns)
        lines.append(f"{files:,} {form} table{'s' * (files > 1)} of {kind}: {roles}")
    lines.append(f"Individuals: {len(data.users):,} ({_some(data.users)})")
    if data.users:
        first, last = (data.format_time(end, "%Y-%m-%d %H:%M:%S") for end in time_span(data))
        lines.append(f"Period: {first} to {last}")
    lines.append(command.describe_clock(data))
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
