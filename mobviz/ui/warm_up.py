"""Compile the kernels before anyone waits for them."""

import os
import subprocess
import sys
from pathlib import Path
from time import sleep

from mobviz.views import PAGES

_FIRST_MAP_S = 4  # meanwhile a browser without a graphics card needs the cores


def warm_up_in_background() -> None:
    """Compiling holds the GIL, so another process does it; this one then loads the cache."""
    if os.environ.get("MOBVIZ_WARM_UP") != "0":
        package_parent = Path(__file__).resolve().parents[2]
        subprocess.run([sys.executable, "-m", __name__], cwd=package_parent, check=False)
        run_each_view()


def run_each_view() -> None:
    """On tiny data, in the order of the pages."""
    from mobviz import synthetic
    from mobviz.views.report import collect

    town, campus = synthetic.town(people=7, weeks=1), synthetic.campus(people=10, weeks=2)
    for page in PAGES.values():
        data = campus.data if page.sample == "campus" else town.data
        if page.name != "population":  # it only repeats the others
            collect(page.view, data, page.view.Settings())


if __name__ == "__main__":
    if hasattr(os, "nice"):
        os.nice(10)
    sleep(_FIRST_MAP_S)
    run_each_view()
