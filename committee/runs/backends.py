"""Where samples run: on threads here, with checkpoints, or on someone else's executor."""

import pickle
from collections.abc import Callable
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from functools import lru_cache, partial

from threadpoolctl import threadpool_limits

import committee
from committee.errors import InputError, RunError
from committee.runs.checkpoints import Checkpoints
from committee.runs.job import Job
from committee.runs.monitor import Monitor, State, Stopped, Supervisor
from committee.runs.resources import require_memory
from committee.runs.tables import Tables


class Backend:
    """Any executor. Its workers need no shared disk, so the unit of loss is one sample."""

    def __init__(self, job: Job, executor: Executor, workers: int):
        self._job, self._executor, self._workers = job, executor, workers

    def start(self, checkpoints: Checkpoints | None, interval: float) -> None:
        """Get ready for the first `submit`."""
        try:
            self._payload = self.serialise(self._job)
        except (pickle.PicklingError, AttributeError) as error:
            raise InputError(
                f"The job cannot be sent to other workers ({error}). "
                "Define your own functions at the top level of a module."
            ) from error

    @staticmethod
    def serialise(job: Job) -> bytes:
        return pickle.dumps(job)

    def capacity(self) -> int:
        """How many samples may be submitted and unfinished at a time."""
        return 2 * self._workers

    def submit(self, sample_id: int, saved: State) -> Future[Tables]:
        task = committee.__version__, self._payload, sample_id, saved, self.abandoned
        return self._executor.submit(run_sample, *task)

    @staticmethod
    def abandoned() -> bool:
        """Called on a worker, inside a sample: whether no one waits for it any more."""
        return False

    def under_way(self) -> float:
        """The work done on unfinished samples, in samples."""
        return 0.0

    def check(self) -> None:
        """Raise if the submitted samples can no longer finish."""

    def close(self, futures: list[Future[Tables]]) -> None:
        """Give up the unfinished samples."""
        for future in futures:
            future.cancel()


def run_sample(
    version: str, payload: bytes, sample_id: int, saved: State, abandoned: Callable[[], bool]
) -> Tables:
    """What a foreign worker runs. Versions are compared before the job is unpickled.

    The sample ends early once `abandoned()` says that no one waits for it.
    """
    if version != committee.__version__:
        raise RunError(
            f"A worker has committee {committee.__version__}, and the run was started with "
            f"{version}. Install the same version everywhere."
        )
    job = _prepared(payload)
    with threadpool_limits(1, user_api="blas"):
        return job.sample(sample_id, Monitor(saved, Supervisor(abandoned).tick))


@lru_cache(maxsize=1)
def _prepared(payload: bytes) -> Job:
    job: Job = pickle.loads(payload)
    require_memory(job.memory(), "One sample", "Give the workers more.")
    job.prepare()
    return job


class Threads(Backend):
    """Threads of this process; the kernels release the GIL."""

    def __init__(self, job: Job, workers: int):
        super().__init__(job, ThreadPoolExecutor(workers, "committee"), workers)
        self._stop = False
        self._running: dict[int, Supervisor] = {}

    def start(self, checkpoints: Checkpoints | None, interval: float) -> None:
        self._checkpoints, self._interval = checkpoints, interval
        self._job.prepare()

    def capacity(self) -> int:
        return 4 * self._workers

    def submit(self, sample_id: int, saved: State) -> Future[Tables]:
        return self._executor.submit(self._run, sample_id, saved)

    def _run(self, sample_id: int, saved: State) -> Tables:
        if self._stop:
            raise Stopped
        save = partial(self._checkpoints.save, sample_id) if self._checkpoints else None
        supervisor = self._running[sample_id] = Supervisor(lambda: self._stop, save, self._interval)
        try:
            return self._job.sample(sample_id, Monitor(saved, supervisor.tick))
        finally:
            del self._running[sample_id]

    def under_way(self) -> float:
        return sum(supervisor.fraction for supervisor in self._running.copy().values())

    def close(self, futures: list[Future[Tables]]) -> None:
        """Wait while each running sample saves its state."""
        self._stop = True
        self._executor.shutdown(cancel_futures=True)
