"""Runs jobs side by side. A worker that dies or hangs costs its own job and no other."""

import os
import pkgutil
import subprocess
import sys
import time
import traceback
from collections import deque
from collections.abc import Generator, Iterable
from contextlib import suppress
from multiprocessing import Pipe
from multiprocessing.connection import wait
from typing import Any, Generic, Protocol, TypeVar

import msgspec

import cams
from dca_nodes.errors import BadInput, Failure, missing_extra

WORKER = "dca_nodes.evaluation.worker"
START_SECONDS = 120.0
SLOWEST = 3.0
"""Wall seconds for each game second, past which a game counts as hung."""
QUEUED_PER_THREAD = 4
"""Each job holds its map, so a cluster is not sent all of them at once."""

End = TypeVar("End", covariant=True)


class Task(Protocol[End]):
    """A job. It and its end are structs, and both travel as MessagePack."""

    @property
    def game_seconds(self) -> float:
        """The most that it plays."""

    def run(self) -> End: ...

    def failed(self, error: str) -> End: ...


def run_job(job: Task[End]) -> End:
    """Play here. Whatever goes wrong becomes the result, so that the other jobs go on."""
    try:
        return job.run()
    except (BadInput, Failure, cams.CamsError) as error:
        return job.failed(str(error))
    except Exception:
        return job.failed(traceback.format_exc())


def encode_job(job: Task[object]) -> bytes:
    return msgspec.msgpack.encode((f"{type(job).__module__}:{type(job).__qualname__}", job))


def decode_job(data: bytes) -> Task[Any]:
    kind, fields = msgspec.msgpack.decode(data, type=tuple[str, msgspec.Raw])
    job: Task[Any] = msgspec.msgpack.decode(fields, type=pkgutil.resolve_name(kind))
    return job


def _decode_end(job: Task[End], data: bytes) -> End:
    return msgspec.msgpack.decode(data, type=type(job.failed("")))


def check_not_in_worker() -> None:
    """A worker imports the script that defines an agent, which must not then start workers of its own."""
    if getattr(sys.modules["__main__"].__spec__, "name", "") == WORKER:
        raise BadInput(
            'an agent\'s file starts games when imported; put that under `if __name__ == "__main__":`'
        )


class _Worker(Generic[End]):
    def __init__(self) -> None:
        self.connection, far_end = Pipe()
        with far_end:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", WORKER, str(far_end.fileno())],
                stdin=subprocess.DEVNULL,
                stdout=2,  # What agents print must not mix with a JSON report.
                pass_fds=[far_end.fileno()],
                env={"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", **os.environ},
                start_new_session=True,  # Ctrl-C is for the owner, which then closes the workers.
            )

    def begin(self, job: Task[End]) -> None:
        self.job = job
        self.due_at = time.monotonic() + START_SECONDS + SLOWEST * job.game_seconds
        with suppress(ConnectionError):  # It has died, which `collect` reports.
            self.connection.send_bytes(encode_job(job))

    def collect(self) -> End:
        """The job's end. If it has none, the worker is closed."""
        try:
            if self.connection.poll():
                return _decode_end(self.job, self.connection.recv_bytes())
            error = "the game hung; an agent may be stuck in a loop"
        except (EOFError, ConnectionError):
            error = f"the worker process died with status {self._process.wait()}"
        self.close()
        return self.job.failed(error)

    def close(self) -> None:
        self.connection.close()
        self._process.kill()
        self._process.wait()


def on_this_machine(jobs: Iterable[Task[End]], workers: int) -> Generator[End]:
    """Yields each job's end as it comes. Each worker process runs one game server at a time."""
    waiting = deque(jobs)
    busy: list[_Worker[End]] = []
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
    """A cluster's task. The game has a process of its own, so a crash or a hang spares Dask's worker."""
    (done,) = on_this_machine([decode_job(job)], 1)
    return msgspec.msgpack.encode(done)


def on_cluster(jobs: Iterable[Task[End]], scheduler: str) -> Generator[End]:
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
        waiting, sent, ended = deque(jobs), dict[Any, Task[End]](), as_completed(loop=client.loop)
        while waiting or sent:
            room = QUEUED_PER_THREAD * max(1, sum(client.nthreads().values()))
            while waiting and len(sent) < room:
                future = client.submit(_run_guarded, encode_job(waiting[0]), pure=False)
                sent[future] = waiting.popleft()
                ended.add(future)
            job = sent.pop(future := next(ended))
            try:
                done = _decode_end(job, future.result())
            except Exception as error:  # Dask raises whatever killed or failed the task.
                done = job.failed(f"the cluster could not run it: {error!r}")
            future.release()
            yield done
