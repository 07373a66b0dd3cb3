"""False and true leaders in synthetic herds, and how many planted splits and merges are listed."""

import argparse
from collections.abc import Callable
from functools import partial

import pandas as pd

import mobviz
from benchmarks import tables
from mobviz import synthetic
from tests.calibration.test_groups import DAY, marchers, named


def herd(seed: int, **options: float) -> mobviz.Dataset:
    return synthetic.herd(people=6, rng=seed, **options).data


HERDS: dict[str, Callable[[int], mobviz.Dataset]] = {
    "No leader, 4 weeks": partial(herd, lead_m=0),
    "No leader, 1 week": partial(herd, lead_m=0, weeks=1),
    "No leader, sudden starts, collars out of phase": partial(marchers, spread_m=1),
    "The same, a fix every 30 min": partial(marchers, spread_m=1, every=30),
    "No leader, places kept for 12 h, 2 weeks": partial(marchers, memory=DAY / 2),
    "No leader, places kept for a day, 4 weeks": partial(marchers, memory=DAY, days=28),
    "No leader, places kept for 3 days, 4 weeks": partial(marchers, memory=3 * DAY, days=28),
    "A lead of 30 m, 4 weeks": herd,
    "A lead of 15 m, 4 weeks": partial(herd, lead_m=15),
    "A lead of 30 m, 1 week": partial(herd, weeks=1),
}


def events(herds: int) -> None:
    planted = listed = matched = 0
    for seed in range(herds):
        world = synthetic.herd(people=6, rng=seed)
        found = mobviz.fission_fusion(world.data).events
        parties = world.visits.groupby("place")[["start", "end"]].min()
        planted, listed = planted + parties.size, listed + len(found)
        for kind, edge in (("split", "start"), ("merge", "end")):
            own = found[found["kind"] == kind]
            slack = own["unseen"] + pd.Timedelta(hours=1)
            matched += sum(((own["time"] - at).abs() <= slack).any() for at in parties[edge])
    print(f"\n{planted} events planted, {listed} listed, {matched} within an hour and the gap.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--herds", type=int, default=100)
    herds = parser.parse_args().herds
    tables.header("Six animals", "Herds in which someone is named")
    for title, make in HERDS.items():
        tables.row(title, f"{sum(bool(named(make(seed))) for seed in range(herds))} of {herds}")
    events(herds)


if __name__ == "__main__":
    main()
