"""Samples on a Dask cluster. We only connect to its scheduler, and listen on no port."""

import logging
import time
from concurrent.futures import Future
from typing import Any

import committee
from committee.errors import InputError, RunError
from committee.runs.backends import Backend
from committee.runs.job import Job
from committee.runs.tables import Tables

TIMEOUT = 10.0
"""Seconds for which a scheduler may stay silent."""


class Cluster(Backend):
    """Dask's own executor, kept as busy as the cluster's size of the moment allows.

    The scheduler reruns the samples of a worker that dies.
    """

    def __init__(self, job: Job, address: str):
        try:
            import distributed
        except ImportError as error:
            raise InputError(
                "`scheduler` needs Dask. In committee's source folder, run: pip install '.[dask]'"
            ) from error
        self._address = address
        try:
            self._client = distributed.Client(address, timeout=TIMEOUT, set_as_default=False)
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            raise InputError(
                f"No Dask scheduler answers at {address} ({error}). Check `scheduler`; "
                "it looks like tcp://host:8786."
            ) from error
        super().__init__(job, self._client.get_executor(pure=False), workers=1)
        self._next_check = 0.0
        try:
            self._compare_versions()
        except BaseException:
            self._client.close()
            raise

    def _compare_versions(self) -> None:
        # A lambda travels by value, so it also runs on a worker that lacks this module.
        found = self._client.run(lambda: __import__("committee").__version__, on_error="return")
        for worker, version in found.items():
            if version != committee.__version__:
                has = f"committee {version}" if isinstance(version, str) else "no committee"
                raise InputError(
                    f"The worker {worker} has {has}, and this is {committee.__version__}. "
                    "Install the same version everywhere."
                )

    def serialise(self, job: Job) -> bytes:
        import cloudpickle  # comes with Dask, and can send a function defined in a notebook

        return bytes(cloudpickle.dumps(job))

    def check(self) -> None:
        if time.monotonic() < self._next_check:
            return
        self._next_check = time.monotonic() + 1.0
        try:
            threads: dict[str, Any] = self._client.nthreads(callback_timeout=TIMEOUT)
        except Exception as error:  # a lost connection surfaces in many forms
            raise RunError(
                f"The Dask scheduler at {self._address} stopped answering. The finished samples "
                "are saved; the same command carries on."
            ) from error
        self._workers = max(1, sum(threads.values()))

    def close(self, futures: list[Future[Tables]]) -> None:
        logging.getLogger("distributed").setLevel(logging.CRITICAL)
        super().close(futures)
        self._client.close(timeout=1)
