"""What ranking only each person's likeliest partners misses, where all pairs can be ranked too."""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

import mobviz
from benchmarks.tables import header, row
from mobviz.pairs.candidates import USUAL_PARTNERS
from mobviz.pairs.significance import SIGNIFICANT_Q

PAIR = ["user_a", "user_b"]
FILES = {"Students": "studentlife_gps.zip", "Buffalo": "buffalo.csv.gz", "Gowalla": "gowalla.zip"}


def compare(name: str, data: mobviz.Dataset) -> None:
    every = mobviz.rank_pairs(data)
    significant = every[every["q_value"] < SIGNIFICANT_Q]
    for partners in (2, USUAL_PARTNERS):
        with TemporaryDirectory() as folder:
            results = mobviz.run_batch(data, folder, only="pairs", partners=partners, quiet=True)
            ranked = results.table("pairs")
        passing = ranked[ranked["q_value"] < SIGNIFICANT_Q]
        assert len(passing.merge(significant[PAIR])) == len(passing)
        row(
            name,
            partners,
            f"{len(ranked):,} of {len(every):,}",
            _kept(every.head(10), ranked),
            _kept(significant, ranked),
            len(passing),
        )


def _kept(wanted: pd.DataFrame, ranked: pd.DataFrame) -> str:
    return f"{len(wanted[PAIR].merge(ranked)):,} of {len(wanted):,}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="of the public datasets")
    folder = parser.parse_args().folder
    header(
        *("Data", "Partners each", "Pairs ranked", "Top pairs kept"),
        *("Significant pairs kept", "Still significant"),
    )
    for sample in ("town", "campus", "calls"):
        compare(f"{sample.title()} (synthetic)", mobviz.load_sample(sample))
    for name, file in FILES.items():
        compare(name, mobviz.load(folder / file))
    compare("Taxis", mobviz.load(folder / "cabspotting.zip"))


if __name__ == "__main__":
    main()
