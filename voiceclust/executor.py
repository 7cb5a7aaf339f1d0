"""Where per-utterance and per-tree work runs: in this process, on local workers, or on a Dask cluster."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from typing import Any, TypeVar

from voiceclust.errors import VoiceclustError
from voiceclust.trees.threads import available_cores, serial_blas

Item = TypeVar("Item")
Result = TypeVar("Result")

_SERIAL_LIBRARIES = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
_TASKS_PER_WORKER = 3  # enough to keep a worker busy, few enough that results do not pile up


@dataclass(frozen=True)
class Executor:
    """`workers` local processes (by default one a core), or the Dask cluster whose `scheduler` is given.

    With `progress`, bars appear when standard error is a terminal. Results never depend on these settings.

    >>> list(Executor(workers=1).map(abs, [-1, 2], label="example"))
    [1, 2]
    """

    workers: int | None = None
    scheduler: str | None = None
    progress: bool = False

    def map(
        self,
        function: Callable[[Item], Result],
        items: Iterable[Item],
        *,
        label: str,
        total: int | None = None,
    ) -> Iterator[Result]:
        """`function` of each item, in order. Items are drawn as workers fall free; paths must be absolute."""
        if total is None:
            items = list(items)
            total = len(items)
        results = self._results(function, iter(items), total)
        if not self.progress or total < 2:
            return results
        from tqdm import tqdm

        return iter(tqdm(results, desc=label, total=total, disable=None, leave=False))

    def _results(
        self, function: Callable[[Item], Result], items: Iterator[Item], total: int
    ) -> Iterator[Result]:
        if self.scheduler is None and (total < 2 or (self.workers or available_cores()) < 2):
            yield from (_run(function, item) for item in items)
            return
        with self._cluster() if self.scheduler else self._local() as (pool, workers):
            running: deque[Future[Result]] = deque()
            try:
                running.extend(
                    pool.submit(_run, function, item) for item in islice(items, workers * _TASKS_PER_WORKER)
                )
                while running:
                    result = running.popleft().result()
                    running.extend(pool.submit(_run, function, item) for item in islice(items, 1))
                    yield result
            except BrokenExecutor:
                raise VoiceclustError(
                    "a worker was killed, perhaps for want of memory; try --workers 1"
                ) from None
            finally:
                for future in running:
                    future.cancel()

    @contextmanager
    def _local(self) -> Iterator[tuple[Any, int]]:
        # Unlike multiprocessing, loky needs no `if __name__ == "__main__"` in a user's script.
        from loky import get_reusable_executor

        workers = self.workers or available_cores()
        yield get_reusable_executor(workers, timeout=30, env=_SERIAL_LIBRARIES), workers

    @contextmanager
    def _cluster(self) -> Iterator[tuple[Any, int]]:
        try:
            from distributed import Client, KilledWorker
        except ImportError:
            raise VoiceclustError("--scheduler needs Dask: install voiceclust's `cluster` extra") from None
        try:
            client = Client(self.scheduler, timeout=10, set_as_default=False)
        except (OSError, ValueError) as error:
            raise VoiceclustError(f"no Dask scheduler answers at {self.scheduler}: {error}") from None
        with client:
            try:
                client.wait_for_workers(1, timeout=60)
            except TimeoutError:
                raise VoiceclustError(f"the scheduler at {self.scheduler} has no workers") from None
            try:
                yield client.get_executor(pure=False), sum(client.nthreads().values())
            except KilledWorker:
                raise VoiceclustError(
                    "a task killed every worker that ran it; give them more memory"
                ) from None


def _run(function: Callable[[Item], Result], item: Item) -> Result:
    with serial_blas():
        return function(item)


def batches(items: Sequence[Item], size: int) -> list[Sequence[Item]]:
    """Items in runs of `size`, so that a task is worth sending to a worker."""
    return [items[start : start + size] for start in range(0, len(items), size)]
