"""Time mobviz through its pages, its library and its command, and print Markdown tables."""

import argparse
from pathlib import Path

from benchmarks import pages
from benchmarks.inputs import Inputs

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", type=Path)
parser.add_argument("sections", nargs="*")
parser.add_argument("--scratch", type=Path)
parser.add_argument("--on", nargs="+", choices=pages.TOURS, default=pages.TOURS)
parser.add_argument("--pages", nargs="+", choices=pages.CHANGES, default=pages.CHANGES)
options = parser.parse_args()
pages.run(Inputs(options.folder, options.scratch), options.on, options.pages)
