"""Real processes: signals to a running command, and a dask cluster on the loopback interface."""

import os
import signal
import socket
import subprocess
import sys
import time

import pytest
from distributed import LocalCluster

from theorycheck.core.errors import InputError
from theorycheck.workflows.sweep import sweep, workers

GRID = {"alpha": "1..6:lin:20", "seed": "0..9"}


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    return sweep("fig4a", GRID, out=tmp_path_factory.mktemp("alone"), jobs=1, plots=False).rows


@pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")
@pytest.mark.parametrize(
    ("send", "status"),
    [
        pytest.param(lambda pid: os.killpg(pid, signal.SIGINT), 130, id="Ctrl-C"),
        pytest.param(lambda pid: os.kill(pid, signal.SIGKILL), -9, id="kill"),
    ],
)
@pytest.mark.slow
def test_a_stopped_command_resumes(tmp_path, expected, send, status):
    axes = [f"--grid={name}={values}" for name, values in GRID.items()]
    # A shell's background job inherits an ignored SIGINT, which a terminal's would not.
    start = "import signal as s, theorycheck.cli as c; s.signal(2, s.default_int_handler); c.main()"
    command = [sys.executable, "-c", start, "sweep", "fig4a", *axes, "--jobs=2", "--out", tmp_path]
    journal = tmp_path / "cells.jsonl"
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, text=True, start_new_session=True
    ) as run:
        while run.poll() is None and not (journal.exists() and journal.stat().st_size):
            time.sleep(0.01)
        send(run.pid)
        _, errors = run.communicate(timeout=60)  # returns only once the workers have gone too
    assert run.returncode == status
    assert status != 130 or ("resumes" in errors and "Traceback" not in errors)
    resumed = sweep("fig4a", GRID, out=tmp_path, jobs=1, plots=False)
    assert 0 < resumed.resumed < 200
    assert resumed.rows == expected


@pytest.mark.slow
def test_a_cluster_gives_the_same_rows(cli, toy, model_of, tmp_path, expected):
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, threads_per_worker=1, **loopback) as cluster:
        address = cluster.scheduler_address
        axes = [f"--grid={name}={values}" for name, values in GRID.items()]
        options = ("--scheduler", address, "--out", tmp_path / "paper", "--no-plots", "--json")
        assert cli("sweep", "fig4a", *axes, *options).json["rows"] == list(expected)

        model = model_of(lambda **numbers: time.sleep(0.1) or {"process": os.getpid()})
        options = {"model": model, "scheduler": address, "batch_size": 1, "plots": False}
        seen = sweep(toy, {"x": "1..12"}, out=tmp_path / "toy", **options).array("process")
        assert set(seen) == {nanny.pid for nanny in cluster.workers.values()}

        def stop_midway(task, share):
            if 0 < share < 0.1:
                cluster.close()

        with pytest.raises(InputError, match="Lost the scheduler"):
            sweep(toy, {"x": "1..12"}, out=tmp_path / "lost", progress=stop_midway, **options)


def test_a_cluster_of_one_thread_is_still_used(toy, model_of, tmp_path):
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    model = model_of(lambda **numbers: {"process": os.getpid()})
    with LocalCluster(n_workers=1, threads_per_worker=1, **loopback) as cluster:
        options = {"model": model, "scheduler": cluster.scheduler_address, "plots": False}
        seen = sweep(toy, {"x": "1..4"}, out=tmp_path, **options).array("process")
        assert set(seen) == {nanny.pid for nanny in cluster.workers.values()}


def test_an_absent_scheduler_is_an_input_error(tmp_path, monkeypatch):
    monkeypatch.setattr(workers, "_CONNECT_SECONDS", 0.2)
    with socket.socket() as held:  # our own port, on which nothing listens
        held.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{held.getsockname()[1]}"
        with pytest.raises(InputError, match="Cannot reach a dask scheduler"):
            sweep("fig4a", GRID, out=tmp_path, scheduler=address)
