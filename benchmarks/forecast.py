"""Eq. 4 against pyEDM's Simplex, growth with the length of a trace, and the page in a browser."""

import argparse
from datetime import timedelta
from functools import partial
from pathlib import Path
from time import perf_counter

import numpy as np
import pandas as pd
import pyEDM

import mobviz
from benchmarks.timing import best_time, report
from mobviz import synthetic
from mobviz.forecasting.neighbours import NEVER, PastIndex
from mobviz.forecasting.track import as_columns
from mobviz.mobility.geodesy import LocalPlane
from mobviz.tables import as_ids, from_seconds
from tests.browser.dashboard import Dashboard, chromium, serve

LIBRARY, FORECASTS, NEIGHBOURS = 24_000, 1_000, 10
STEP = timedelta(minutes=1)


def simplex(frame: pd.DataFrame, dimension: int, target: str, **options: bool) -> object:
    return pyEDM.Simplex(
        dataFrame=frame,
        columns=["east", "north"],
        target=target,
        lib=[1, LIBRARY],
        pred=[LIBRARY + 1, LIBRARY + FORECASTS],
        E=dimension,
        knn=NEIGHBOURS,
        **options,
    )


def against_pyedm(taxi: pd.DataFrame, dimension: int) -> None:
    """A taxi's fixes in order, one per step, so that both tools see the same series."""
    taxi = taxi[: LIBRARY + FORECASTS]
    metres = LocalPlane.around(taxi["lat"], taxi["lon"]).to_metres(taxi["lat"], taxi["lon"])
    frame = pd.DataFrame({"step": range(len(taxi)), "east": metres[:, 0], "north": metres[:, 1]})
    times = from_seconds(np.arange(len(taxi)) * STEP.total_seconds(), "UTC")
    data = mobviz.Dataset(fixes=taxi.assign(user=as_ids(taxi["user"]), time=times))
    embedding = mobviz.Embedding(dimension={"hour": 0, "north": dimension, "east": dimension})
    settings = {"test_from": times[LIBRARY], "step": STEP, "embedding": embedding}
    report(
        f"backtest of Eq. 4, {dimension} delays",
        best_time(
            lambda: mobviz.backtest(data, data.users[0], STEP, model="nonlinear", **settings)
        ),
        "pyEDM",
        best_time(lambda: [simplex(frame, dimension, target) for target in ("east", "north")]),
    )

    vectors = as_columns(
        *(frame[c].shift(lag) for c in ("east", "north") for lag in range(dimension))
    )
    rows = np.arange(len(vectors))
    known_at = np.where(rows < LIBRARY - 1, rows + 1, NEVER)  # pyEDM's library does not grow
    ours = PastIndex(vectors).nearest(vectors[LIBRARY:], rows[LIBRARY:], known_at, NEIGHBOURS)
    theirs = simplex(frame, dimension, "east", returnObject=True)
    same_rows = (np.sort(ours) == np.sort(theirs.knn_neighbors)).all(axis=1).sum()
    distances = np.linalg.norm(vectors[ours] - vectors[LIBRARY:, None], axis=2)
    same_distances = np.isclose(distances, theirs.knn_distances).all(axis=1).sum()
    print(f"  of {len(ours):,}: {same_rows:,} same neighbours, {same_distances:,} same distances")


def growth() -> None:
    for weeks in (10, 100):
        data = synthetic.town(people=7, weeks=weeks).data.select(["T1"])
        for model in ("auto", "nonlinear", "linear"):
            run = partial(mobviz.backtest, user="T1", horizon=timedelta(hours=1), model=model)
            seconds = best_time(lambda run=run, data=data: run(data.select()), repeats=1)
            report(f"{model}, {len(data.fixes):,} fixes", seconds)


def page(path: Path, users: list[str]) -> None:
    """From the click to the result on screen, for taxis not looked at before."""
    with serve(str(path)) as address, chromium() as browser:
        tab = Dashboard(browser, address).open("Forecast").page
        for user in users:
            box = tab.get_by_role("combobox", name="Individual")
            box.click()
            box.fill(user)
            option = tab.get_by_role("option", name=user)
            option.wait_for()
            start = perf_counter()
            option.click()
            _wait(tab, f"document.querySelector('h5')?.textContent.includes('{user}')")
            report(f"{user}, first forecast", perf_counter() - start)
            _wait(tab, "document.querySelector('[data-test-script-state=notRunning]')")
            report(f"{user}, full comparison", perf_counter() - start)

            tab.wait_for_timeout(2_000)
            heading = (
                "[...document.querySelectorAll('strong')].find(e => e.textContent.includes('→'))"
            )
            shown = tab.evaluate(f"{heading}.textContent")
            tab.get_by_role("slider").focus()
            start = perf_counter()
            tab.keyboard.press("ArrowRight")
            _wait(tab, f"{heading}?.textContent != '{shown}'")
            report(f"{user}, new origin", perf_counter() - start)


def _wait(tab: object, condition: str) -> None:
    tab.wait_for_function(f"() => Boolean({condition})", polling=20)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the public datasets")
    parser.add_argument("parts", nargs="*", default=["pyedm", "growth", "page"])
    args = parser.parse_args()
    path = args.folder / "cabspotting.zip"
    taxis = mobviz.load(path)
    if "pyedm" in args.parts:
        for dimension in (1, 2, 10):
            against_pyedm(taxis.select([taxis.users[1]]).fixes, dimension)
    if "growth" in args.parts:
        growth()
    if "page" in args.parts:
        page(path, list(taxis.users[10::50]))


if __name__ == "__main__":
    main()
