"""What was named at launch, whether by `mobviz PATH` or by `streamlit run app.py -- PATH`."""

import argparse
from collections.abc import Sequence
from functools import lru_cache
from ipaddress import ip_address
from typing import TYPE_CHECKING, Any

from mobviz import __version__
from mobviz.batch.manifest import holds_results
from mobviz.core.errors import InputError
from mobviz.runtime.terminal import Parser, add_reading_options, as_path, reading_choices

if TYPE_CHECKING:
    from mobviz.batch.results import Results
    from mobviz.core.dataset import Dataset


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
        paths = parse_options(argv).paths
    except InputError:
        return False
    return any(holds_results(as_path(path)) for path in paths if path)


def load_launch_data(argv: Sequence[str]) -> "Dataset | None":
    """The dataset that these arguments name, if any."""
    return _load_once(tuple(argv))


def launch_request(argv: Sequence[str]) -> tuple[list[str], dict[str, Any]]:
    """The paths among the arguments, and the choices for `load`."""
    options = parse_options(argv)
    return options.paths, reading_choices(options)


# The dashboard runs in the command's process, and gets the dataset that the command checked.
@lru_cache(maxsize=1)
def _load_once(argv: tuple[str, ...]) -> "Dataset | None":
    paths, choices = launch_request(argv)
    if not paths or names_results(argv):
        return None
    from mobviz.readers import load

    return load(paths, **choices)


def parse_options(argv: Sequence[str]) -> argparse.Namespace:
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
