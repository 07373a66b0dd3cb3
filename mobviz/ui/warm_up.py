"""Compile the kernels before anyone waits for them."""

import os
import subprocess
import sys
from datetime import timedelta
from pathlib import Path

import mobviz


def warm_up_in_background() -> None:
    """Compiling holds the GIL, so another process does it; this one then loads the cache."""
    if os.environ.get("MOBVIZ_WARM_UP") == "0":
        return
    package_parent = Path(__file__).resolve().parents[2]
    subprocess.run([sys.executable, "-m", __name__], cwd=package_parent, check=False)
    run_each_kernel()


def run_each_kernel() -> None:
    """Each analysis once on tiny data, in the order of the pages."""
    from mobviz import synthetic
    from mobviz.encounters import index_encounters, network, totals  # noqa: F401
    from mobviz.prediction import evaluate

    town = synthetic.town(people=7, weeks=1).data
    mobviz.measure_individuals(town)
    totals.total_up(index_encounters(town), most_pairs=1)
    user, partner = town.users[:2]
    mobviz.surrogate_test(town.fixes[["lat", "lon"]].to_numpy()[:600], delay=1, max_dim=2)
    mobviz.rank_pairs(town)
    mobviz.association(town)
    mobviz.rank_pairs(town, partners=1)
    for model in ("auto", "nonlinear", "linear"):
        mobviz.backtest(town, user, horizon=timedelta(hours=1), model=model, partners=[partner])
    campus = index_encounters(synthetic.campus(people=10, weeks=1).data)
    evaluate(campus, users=campus.sociable[:2], scheme="folds")
    mobviz.find_moving_together(town)


if __name__ == "__main__":
    if hasattr(os, "nice"):
        os.nice(10)
    run_each_kernel()
