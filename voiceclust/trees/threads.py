"""Threads for NumPy's work. It is cut into the same pieces for any number of them, so results never differ."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from threading import Lock
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def _blas() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


class _SerialBlas:
    """The limit holds for the whole process, so the first thread to come sets it, and the last to leave lifts it."""

    def __init__(self) -> None:
        self._lock, self._users = Lock(), 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                self._limit = _blas().limit(limits=1, user_api="blas")
            self._users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._limit.restore_original_limits()


# The commands start BLAS with one thread, and then need not wait for threadpoolctl to load.
_SERIAL_BLAS = nullcontext() if os.environ.get("OPENBLAS_NUM_THREADS") == "1" else _SerialBlas()


def serial_blas() -> AbstractContextManager[Any]:
    """BLAS's own threads would fight ours, and could change the order of a sum."""
    return _SERIAL_BLAS


def in_threads(function: Callable[[Item], Result], items: Iterable[Item], workers: int) -> Iterator[Result]:
    """`map`, on `workers` threads."""
    items = list(items)
    if workers < 2 or len(items) < 2:
        yield from map(function, items)
        return
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(min(workers, len(items))) as pool:
        yield from pool.map(function, items)
