"""Run each analysis part by part, keeping every part as soon as it is done."""

import os
import sys
from collections.abc import Callable, Collection
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import nullcontext
from dataclasses import fields
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
from tqdm import tqdm

from mobviz.batch.encounters import Encounters
from mobviz.batch.identity import as_json, describe
from mobviz.batch.job import BatchOptions, Job, Request
from mobviz.batch.pairs import Pairs
from mobviz.batch.predictor import Predictor
from mobviz.batch.results import Results, open_results
from mobviz.batch.store import Store, check_folder, encode, open_store
from mobviz.batch.traces import Backtests, Dynamics
from mobviz.batch.workers import Pool, PoolFor, cluster_at, local_pool
from mobviz.core import phrases
from mobviz.core.checks import check_dataset
from mobviz.core.dataset import Dataset
from mobviz.core.errors import InputError, InsufficientData
from mobviz.pairs.candidates import check_all_pairs
from mobviz.runtime.memory import release_unused

_JOBS: dict[str, type[Job]] = {
    "pairs": Pairs,
    "encounters": Encounters,
    "predictor": Predictor,
    "dynamics": Dynamics,
    "backtests": Backtests,
}
_MOST_NAMED = 5
_REDRAW_S, _LOGGED_S = 0.2, 15
_LABEL_WIDTH = len("encounters")


def run_batch(
    data: Dataset,
    out: str | os.PathLike[str],
    *,
    people: Collection[str] | None = None,
    scheduler: str | None = None,
    quiet: bool = False,
    **settings: Any,
) -> Results:
    """Compute everyone's results into the folder `out`, or resume doing so.

    Parameters
    ----------
    data : Dataset
        Its rules for visits apply; see `Dataset.with_rules`.
    out : path
        A new or empty folder, or one that this same run has begun in.
    people : collection of str, optional
        Only their results. Their contacts and partners still come from everyone.
    scheduler : str, optional
        The address of a Dask scheduler. By default this machine does the work.
    quiet : bool
        Show no progress bars.
    **settings
        `only` names the analyses. The rest are the pages' settings, as docs/batch.md lists them.

    Returns
    -------
    Results
        What `open_results(out)` gives.
    """
    check_dataset(data)
    known = [each.name for each in fields(BatchOptions)]
    for name in settings.keys() - known:
        raise InputError(f"There is no setting {name!r}. Choose from {', '.join(known)}.")
    return run(lambda: data, Path(out), BatchOptions(**settings), people, scheduler, quiet)


def run(
    load: Callable[[], Dataset],
    folder: Path,
    settings: BatchOptions,
    people: Collection[str] | None,
    scheduler: str | None,
    quiet: bool,
) -> Results:
    """Whatever can be refused is refused before the input is read, or else before a write."""
    folder = folder.expanduser()
    try:
        check_folder(folder)
        workers = nullcontext(local_pool) if scheduler is None else cluster_at(scheduler, quiet)
        with workers as pool_for:
            request = _checked(load(), people, settings)
            chosen = None if request.is_everyone else request.people.tolist()
            with open_store(folder, describe(request.data, chosen, settings)) as store:
                if not store.is_done("people"):
                    store.publish("people", {"people": [_people_table(request)]}, {})
                for name in (name for name in settings.only if not store.is_done(name)):
                    _run_job(name, request, store, pool_for, quiet)
                    release_unused()
                store.finish()
    except OSError as error:
        raise InputError(
            f"The run stopped: {error.strerror or error} ({error.filename or folder}). "
            "Once that is mended, the same command resumes."
        ) from error
    return open_results(folder)


def progress_bar(label: str, total: int, unit: str | None, quiet: bool) -> tqdm:
    """A bar that also suits a log file."""
    counts = f"{{n:,}}/{{total:,}} {unit} " if unit and total else ""
    return tqdm(
        desc=label.title().ljust(_LABEL_WIDTH),
        total=total,
        bar_format=f"{{l_bar}}{{bar}}| {counts}[{{elapsed}}<{{remaining}}]",
        mininterval=_REDRAW_S if sys.stderr.isatty() else _LOGGED_S,
        miniters=0,  # parts kept from an earlier run fly by, and must not set the pace
        maxinterval=_LOGGED_S,
        disable=quiet,
    )


def _checked(data: Dataset, people: Collection[str] | None, settings: BatchOptions) -> Request:
    release_unused()
    if not data.users:
        raise InsufficientData(f"{data.name} holds no fixes, visits, events or encounters.")
    chosen = everyone = pd.Index(data.users, dtype="str")
    if people is not None:
        names = pd.Index([people] if isinstance(people, str) else list(people), dtype=object)
        if len(unknown := names[~names.isin(everyone)].unique()):
            some = phrases.listed([*map(repr, unknown)], _MOST_NAMED)
            raise InputError(f"Not in this dataset: {some}. Ids are text.")
        if names.empty:
            raise InputError("The list of people is empty.")
        chosen = everyone[everyone.isin(names)]
    if "backtests" in settings.only and data.tracked_users:
        settings.grid(data)
    if "pairs" in settings.only and settings.partners == "all":
        check_all_pairs(len(chosen), len(everyone))
    return Request(data, chosen, settings)


def _people_table(request: Request) -> pd.DataFrame:
    data, people = request.data, pd.DataFrame(index=request.people.rename("user"))
    people["records"] = data.record_counts.reindex(request.people).to_numpy("int64")
    people["timezone"] = pd.Series(data.user_timezones, dtype="str")
    people["copy_of"] = pd.Series(data.copies, dtype="str")
    return people.fillna({"timezone": data.timezone}).reset_index()


def _run_job(name: str, request: Request, store: Store, pool_for: PoolFor, quiet: bool) -> None:
    try:
        job = _JOBS[name](request)
        store.reopen(job.tables)
        with progress_bar(name, job.size, job.unit, quiet) as bar, pool_for(job) as pool:
            _work_through(job, store, pool, bar.update)
        store.publish(name, job.finish(store.parts), as_json(job.facts))
    except InsufficientData as lack:
        store.skip(name, str(lack))


def _work_through(job: Job, store: Store, pool: Pool, advance: Callable[[int], Any]) -> None:
    under_way: dict[Future, tuple[int, int]] = {}

    def keep_next() -> None:
        for future in wait(under_way, return_when=FIRST_COMPLETED).done:
            number, size = under_way.pop(future)
            store.put_part(number, future.result())
            advance(size)

    for number, (size, part) in enumerate(job.parts()):
        if store.has_part(number, job.tables):
            advance(size)
            continue
        work = partial(_encoded, job.work, job.pack(part))
        while len(under_way) >= pool.room():
            keep_next()
        under_way[pool.submit(work)] = number, size
    while under_way:
        keep_next()


def _encoded(work: Callable[[Any, Any], Any], packed: Any, shared: Any) -> dict[str, bytes]:
    """Workers hand back bytes, so they need no access to the folder."""
    return {name: encode(table) for name, table in work(shared, packed).items()}
