"""Time mobviz through its pages, its library and its command, and print Markdown tables."""

import argparse
import os
import platform
import re
import subprocess
import sys
import traceback
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import psutil

from benchmarks import pages
from benchmarks.inputs import PUBLIC_FILES, Inputs
from mobviz.runtime.parallel import core_count
from tests.browser.dashboard import CHROMIUM

USUAL = (
    *("pages", "commands", "reading", "stays", "individual", "dynamics", "pairs", "forecasting"),
    *("groups", "encounters", "predictor", "population", "maps", "compiling"),
)
ON_REQUEST = ("load", "batch")


def main() -> int:
    options, failed = _parse(), []
    subprocess.run([sys.executable, "-m", "mobviz.ui.warm_up"], check=True)  # compiles the kernels
    with TemporaryDirectory() as temporary:
        inputs = Inputs(options.folder.resolve(), (options.scratch or Path(temporary)).resolve())
        inputs.scratch.mkdir(parents=True, exist_ok=True)
        for section in ("hardware", *(options.sections or USUAL)):
            print(f"\n## {section.title()}", flush=True)
            began = perf_counter()
            try:
                _run(section, inputs, options)
            except Exception:  # the other sections are still worth having
                traceback.print_exc()
                failed.append(section)
                continue
            print(f"({section}: {perf_counter() - began:.0f} s)", file=sys.stderr)
    if failed:
        print(f"Failed: {', '.join(failed)}", file=sys.stderr)
    return bool(failed)


def _run(section: str, inputs: Inputs, options: argparse.Namespace) -> None:
    if section == "hardware":
        print(f"\n{_hardware()}")
    elif section == "pages":
        pages.run(inputs, options.on, options.pages)
    elif section == "batch":
        command = [sys.executable, "-m", "benchmarks.batch", str(inputs.scratch)]
        print(f"\n{subprocess.check_output(command, text=True)}")
    else:
        import_module(f"benchmarks.{section}").run(inputs)


def _hardware() -> str:
    about = Path("/proc/cpuinfo")
    named = about.exists() and re.search(r"model name\s*: (.*)", about.read_text())
    processor = named[1] if named else platform.processor()
    software = [f"Python {platform.python_version()}"]
    software += [f"{name} {version(name)}" for name in ("NumPy", "Numba", "pandas", "Streamlit")]
    if CHROMIUM:
        browser = subprocess.check_output(
            [CHROMIUM, "--version"], stderr=subprocess.DEVNULL, text=True
        )
        software.append(" ".join(browser.split()[:2]))
    if (load := os.getloadavg()[0]) > core_count():
        print(f"The load average is {load:.1f}: other work may slow this run.", file=sys.stderr)
    return (
        f"{core_count()} cores of {processor} ({platform.machine()}), "
        f"{psutil.virtual_memory().total / 1e9:.0f} GB, {platform.system()}. {', '.join(software)}."
    )


def _parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("folder", type=Path, help=f"holds {', '.join(PUBLIC_FILES)}")
    add("sections", nargs="*", help=f"by default {', '.join(USUAL)}; also {', '.join(ON_REQUEST)}")
    add("--scratch", type=Path, metavar="DIR", help="keep the large inputs here for the next run")
    add("--on", nargs="+", choices=pages.TOURS, default=pages.TOURS, help="the pages' datasets")
    add("--pages", nargs="+", choices=pages.CHANGES, default=pages.CHANGES, help="only these")
    options = parser.parse_intermixed_args()
    for section in set(options.sections) - {*USUAL, *ON_REQUEST}:
        parser.error(f"there is no section {section!r}")
    for path in (options.folder / name for name in PUBLIC_FILES):
        if not path.is_file():
            parser.error(f"{path} is missing")
    return options


if __name__ == "__main__":
    sys.exit(main())
