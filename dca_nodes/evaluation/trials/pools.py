"""Runs jobs side by side. A worker that dies or hangs costs its own job and no other."""

import os
import subprocess
import sys
import time
from collections import deque
from collections.abc import Generator, Iterable, Sequence
from multiprocessing import Pipe
from multiprocessing.connection import wait

import msgspec

from dca_nodes.errors import Failure, missing_extra
from dca_nodes.evaluation.trials.jobs import Done, Job, Result
from dca_nodes.games.maps import MAP_TIME_LIMIT, Map

START_SECONDS = 120.0
SLOWEST = 3.0
"""Wall seconds for each game second, past which a level counts as hung."""


class _Worker:
    def __init__(self) -> None:
        self.connection, far_end = Pipe()
        with far_end:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "dca_nodes.evaluation.trials.worker", str(far_end.fileno())],
                stdin=subprocess.DEVNULL,
                stdout=2,  # What agents print must not mix with a JSON report.
                pass_fds=[far_end.fileno()],
                env={"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", **os.environ},
                start_new_session=True,  # Ctrl-C is for the owner, which then closes the workers.
            )

    def begin(self, job: Job) -> None:
        self.job = job
        limit = job.level.time_limit if isinstance(job.level, Map) else job.time_limit or MAP_TIME_LIMIT
        self.due_at = time.monotonic() + START_SECONDS + SLOWEST * limit
        self.connection.send_bytes(msgspec.msgpack.encode(job))

    def collect(self) -> Done:
        """The job's end. If it has none, the worker is closed."""
        try:
            if self.connection.poll():
                return msgspec.msgpack.decode(self.connection.recv_bytes(), type=Done)
            error = "the level hung; an agent may be stuck in a loop"
        except (EOFError, ConnectionError):
            error = f"the worker process died with status {self._process.wait()}"
        self.close()
        return Done(Result(self.job.label, error=error))

    def close(self) -> None:
        self.connection.close()
        self._process.kill()
        self._process.wait()


def on_this_machine(jobs: Iterable[Job], workers: int) -> Generator[Done]:
    """Yields each job's end as it comes. Each worker process runs one game server at a time."""
    waiting = deque(jobs)
    busy: list[_Worker] = []
    try:
        while waiting or busy:
            while waiting and len(busy) < workers:
                busy.append(_Worker())
                busy[-1].begin(waiting.popleft())
            timeout = min(worker.due_at for worker in busy) - time.monotonic()
            ready = wait([worker.connection for worker in busy], min(timeout, 3600))
            for worker in [it for it in busy if it.connection in ready or it.due_at <= time.monotonic()]:
                done = worker.collect()
                if waiting and not worker.connection.closed:
                    worker.begin(waiting.popleft())
                else:
                    worker.close()
                    busy.remove(worker)
                yield done
    finally:
        for worker in busy:
            worker.close()


def _run_guarded(job: bytes) -> bytes:
    """A cluster's task. The level has a process of its own, so a crash or a hang spares Dask's worker."""
    (done,) = on_this_machine([msgspec.msgpack.decode(job, type=Job)], 1)
    return msgspec.msgpack.encode(done)


def on_cluster(jobs: Sequence[Job], scheduler: str) -> Generator[Done]:
    """The same on a Dask cluster, whose workers need this package and the society's agents."""
    try:
        from distributed import Client, as_completed
    except ImportError:
        raise missing_extra("cluster", "--scheduler needs Dask") from None
    try:
        client = Client(scheduler, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise Failure(
            f"no Dask scheduler answers at {scheduler}; start one with `dask scheduler` ({error})"
        ) from None
    with client:
        try:
            client.wait_for_workers(1, timeout=START_SECONDS)
        except TimeoutError:
            raise Failure(f"the cluster has no workers; start some with `dask worker {scheduler}`") from None
        futures = {client.submit(_run_guarded, msgspec.msgpack.encode(job), pure=False): job for job in jobs}
        for future in as_completed(futures, loop=client.loop):
            job = futures.pop(future)
            try:
                done = msgspec.msgpack.decode(future.result(), type=Done)
            except Exception as error:  # Dask raises whatever killed or failed the task.
                done = Done(Result(job.label, error=f"the cluster could not run it: {error!r}"))
            future.release()
            yield done
