"""Other executors and a real Dask cluster, on loopback, give the rows of this process."""

import multiprocessing
import os
import signal
import socket
import sys
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import pytest

from committee import InputError, RunError
from committee.runs import backends, cluster
from support.runs import assert_same_rows, run_mode

LOOPBACK = {
    "host": "127.0.0.1",
    "dashboard_address": "127.0.0.1:0",
    "scheduler_kwargs": {"dashboard": False},
    "silence_logs": 50,
}


def test_a_process_pool_gives_the_same_rows():
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        pooled = run_mode("learning", samples=5, executor=pool)
    assert_same_rows(pooled, run_mode("learning", samples=5))


def test_submission_is_bounded():
    class Counting(ThreadPoolExecutor):
        def submit(self, *arguments):
            futures.append(super().submit(*arguments))
            waiting.append(sum(not future.done() for future in futures))
            return futures[-1]

    futures, waiting = [], []
    with Counting(1) as pool:
        run_mode("anneal", samples=60, executor=pool, workers=2)
    assert len(futures) == 60
    assert max(waiting) <= 4


def test_a_worker_of_another_version_refuses_the_job():
    with pytest.raises(RunError, match="Install the same version"):
        backends.run_sample("0.0.0", b"", 0, {}, lambda: False)


@pytest.fixture(scope="module")
def dask():
    from distributed import Client, LocalCluster

    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **LOOPBACK) as local,
        Client(local) as client,
    ):
        yield client


@pytest.mark.parametrize("mode", ["hysteresis", "tempering", "pca"])
def test_dask_gives_the_same_rows(dask, mode, tmp_path):
    there = run_mode(mode, samples=5, scheduler=dask.scheduler.address, out=tmp_path)
    assert_same_rows(there, run_mode(mode, samples=5), exact=mode != "pca")


def test_a_killed_workers_samples_are_rerun(dask, monkeypatch):
    victim, submit = next(iter(dask.run(os.getpid).values())), cluster.Cluster.submit

    def submit_and_kill(self, sample_id, saved):
        if sample_id == 8:
            os.kill(victim, signal.SIGKILL)
        return submit(self, sample_id, saved)

    monkeypatch.setattr(cluster.Cluster, "submit", submit_and_kill)
    there = run_mode("hysteresis", samples=16, sweeps=9000, scheduler=dask.scheduler.address)
    assert victim not in dask.run(os.getpid).values()
    assert_same_rows(there, run_mode("hysteresis", samples=16, sweeps=9000))


def test_a_stopped_run_frees_the_workers(dask):
    address = dask.scheduler.address
    assert not run_mode("hysteresis", samples=4, sweeps=10**10, scheduler=address, max_time=2).done
    assert run_mode("hysteresis", samples=2, scheduler=address, max_time=120).complete


def test_workers_of_another_version_are_refused_at_once(dask, monkeypatch, tmp_path):
    monkeypatch.setattr("committee.__version__", "0.0.0")
    with pytest.raises(InputError, match="Install the same version"):
        run_mode("hysteresis", scheduler=dask.scheduler.address, out=tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_a_scheduler_that_does_not_answer_is_named(monkeypatch):
    monkeypatch.setattr(cluster, "TIMEOUT", 0.5)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(InputError, match="No Dask scheduler answers"):
            run_mode("hysteresis", scheduler=address)


@pytest.mark.filterwarnings("ignore:.*has no workers yet")
def test_a_scheduler_that_goes_away_ends_the_run_with_a_message(monkeypatch):
    from distributed import LocalCluster

    monkeypatch.setattr(cluster, "TIMEOUT", 2)
    local = LocalCluster(n_workers=0, **LOOPBACK)
    closer, submit = threading.Thread(target=local.close), cluster.Cluster.submit

    def submit_and_close(self, sample_id, saved):
        future = submit(self, sample_id, saved)
        closer.start()
        return future

    monkeypatch.setattr(cluster.Cluster, "submit", submit_and_close)
    with pytest.raises(RunError, match="the same command carries on"):
        run_mode("hysteresis", samples=1, scheduler=local.scheduler_address)
    closer.join()


def test_without_dask_the_message_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(InputError, match=r"pip install '\.\[dask\]'"):
        run_mode("hysteresis", scheduler="tcp://127.0.0.1:8786")
