"""The public datasets, and the two inputs of the papers' size that are built from code."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

import mobviz
from mobviz import synthetic
from mobviz.runtime.lazy import cached_property

PUBLIC_FILES = ("cabspotting.zip", "studentlife_gps.zip", "buffalo.csv.gz", "gowalla.zip")
FLEET_COPIES = 3

_COPY_SHIFT_DEG = 0.001
_COPY_DELAY = pd.Timedelta(hours=7, seconds=1)


def afresh(data: mobviz.Dataset) -> mobviz.Dataset:
    """The same tables with nothing remembered, so that a repeat does all the work again."""
    return replace(data)


def described(data: mobviz.Dataset, who: str) -> str:
    """Such as "137 taxis, 3.6 M fixes"."""
    rows, kind = max((len(getattr(data, name)), name) for name in ("fixes", "sessions", "events"))
    count = f"{rows / 1e6:.1f} M" if rows >= 1e6 else f"{rows:,}"
    return f"{len(data.users):,} {who}, {count} {kind}"


@dataclass(frozen=True)
class Inputs:
    folder: Path
    scratch: Path  # where built inputs and results are written

    @property
    def taxi_file(self) -> Path:
        return self.folder / "cabspotting.zip"

    @property
    def student_file(self) -> Path:
        return self.folder / "studentlife_gps.zip"

    @property
    def fleet_file(self) -> Path:
        """411 taxis with 10.9 M fixes: each taxi three times, hours apart."""
        return self._built("taxis11m.parquet", self._fleet_table)

    @property
    def campus_file(self) -> Path:
        """14,000 synthetic WiFi users at 900 places for 17 weeks."""
        return self._built(
            "campus14k.parquet",
            lambda: synthetic.campus(people=14_000, places=900, weeks=17).data.sessions,
        )

    @cached_property
    def taxis(self) -> mobviz.Dataset:
        return mobviz.load(self.taxi_file)

    @cached_property
    def students(self) -> mobviz.Dataset:
        return mobviz.load(self.student_file)

    @cached_property
    def buffalo(self) -> mobviz.Dataset:
        return mobviz.load(self.folder / "buffalo.csv.gz")

    @cached_property
    def fleet(self) -> mobviz.Dataset:
        return mobviz.load(self.fleet_file)

    @cached_property
    def campus(self) -> mobviz.Dataset:
        return mobviz.load(self.campus_file)

    def _built(self, name: str, make: Callable[[], pd.DataFrame]) -> Path:
        path = self.scratch / name
        if not path.exists():
            make().to_parquet(unfinished := path.with_suffix(".part"), index=False)
            unfinished.rename(path)
        return path

    def _fleet_table(self) -> pd.DataFrame:
        """Exact repeats would be recognised as copies, and left out of most analyses."""
        fixes = self.taxis.fixes
        users = fixes["user"].cat
        copies = [
            fixes.assign(
                user=users.rename_categories(users.categories + f"_{copy}" * bool(copy)),
                time=fixes["time"] + copy * _COPY_DELAY,
                lat=fixes["lat"] + copy * _COPY_SHIFT_DEG,
            )
            for copy in range(FLEET_COPIES)
        ]
        return pd.concat(copies, ignore_index=True)
