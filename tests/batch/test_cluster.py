"""A real Dask scheduler with two worker processes, all on loopback."""

import socket
import subprocess
import sys
from contextlib import ExitStack

import pytest
from distributed import Client, LocalCluster

from mobviz import InputError, run_batch
from mobviz.batch.store import Store
from mobviz.runtime.locations import APP_ROOT
from tests.batch.folders import QUICK, campus, contents, town

_WORKER = """
import asyncio, sys
from distributed import Worker

async def serve():
    async with Worker(sys.argv[1], host="127.0.0.1", nthreads=1, dashboard_address="127.0.0.1:0",
                      silence_logs=50) as worker:
        worker.http_server.stop()
        await worker.finished()

asyncio.run(serve())
"""


@pytest.fixture(scope="module")
def cluster():
    """The address and the workers, which nothing restarts."""
    with ExitStack() as stack:
        scheduler = stack.enter_context(
            LocalCluster(
                n_workers=0,
                host="127.0.0.1",
                dashboard_address="127.0.0.1:0",
                scheduler_kwargs={"dashboard": False},
            )
        )
        scheduler.loop.add_callback(scheduler.scheduler.http_server.stop)
        command = [sys.executable, "-c", _WORKER, scheduler.scheduler_address]
        children = [stack.enter_context(subprocess.Popen(command, cwd=APP_ROOT)) for _ in range(2)]
        for child in children:
            stack.callback(child.kill)
        with Client(scheduler, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        yield scheduler.scheduler_address, children


def test_every_analysis_gives_the_same_bytes_as_on_one_machine(cluster, tmp_path):
    options = {"people": town().users[:2], **QUICK}
    run_batch(town(), tmp_path / "local", **options)
    results = run_batch(town(), tmp_path / "dask", scheduler=cluster[0], **options)
    assert contents(tmp_path / "dask") == contents(tmp_path / "local")
    assert {"pairs", "encounters", "dynamics", "backtests"} <= set(results.manifest["analyses"])


def test_workers_with_other_code_are_refused(cluster, monkeypatch, tmp_path):
    monkeypatch.setattr("mobviz.batch.workers.code_digest", lambda: "other")
    with pytest.raises(InputError, match="another version of mobviz"):
        run_batch(campus(), tmp_path, scheduler=cluster[0])
    assert not contents(tmp_path)


@pytest.mark.parametrize("package", ["mobviz", "numba"])
def test_a_worker_that_lacks_a_package_is_named_before_any_work(cluster, package, tmp_path):
    lacking = f"import sys; sys.modules[{package!r}] = None\n{_WORKER}"
    with ExitStack() as stack, Client(cluster[0], set_as_default=False) as client:
        known = set(client.nthreads())
        child = subprocess.Popen([sys.executable, "-c", lacking, cluster[0]], cwd=APP_ROOT)
        stack.callback(stack.enter_context(child).kill)
        client.wait_for_workers(len(known) + 1, timeout=120)
        (address,) = set(client.nthreads()) - known
        with pytest.raises(InputError, match=f"^The worker at {address} cannot import {package}"):
            run_batch(campus(), tmp_path, scheduler=cluster[0])
        client.retire_workers([address])
    assert not contents(tmp_path)


def test_a_worker_killed_midway_changes_nothing(cluster, monkeypatch, tmp_path):
    address, children = cluster
    run_batch(campus(), tmp_path / "local", partners=3, **QUICK)
    put_part = Store.put_part

    def kill_a_worker_too(store, number, tables):
        put_part(store, number, tables)
        if number == 2:
            children[0].kill()

    monkeypatch.setattr(Store, "put_part", kill_a_worker_too)
    run_batch(campus(), tmp_path / "dask", scheduler=address, partners=3, **QUICK)
    assert children[0].poll() is not None
    assert contents(tmp_path / "dask") == contents(tmp_path / "local")


def test_an_unreachable_scheduler_is_named(monkeypatch, tmp_path):
    monkeypatch.setattr("mobviz.batch.workers._CONNECT_S", 0.2)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))  # ours, and not listening
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        with pytest.raises(InputError, match=f"No Dask scheduler answers at {address}"):
            run_batch(campus(), tmp_path / "out", scheduler=address)
    with pytest.raises(InputError, match="is not an address"):
        run_batch(campus(), tmp_path / "out", scheduler="")
    assert not (tmp_path / "out").exists()


def test_without_the_extra_the_error_names_it(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(InputError, match=r"\[dask\]"):
        run_batch(campus(), tmp_path, scheduler="")
