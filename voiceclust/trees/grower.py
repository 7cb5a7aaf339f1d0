"""The one grower. It works on a level of nodes at a time, and cuts a level up when it outgrows the cache."""

import os
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, field

import numpy as np

from voiceclust.errors import VoiceclustError
from voiceclust.trees.criteria.criterion import Criterion
from voiceclust.trees.frontier import Frontier, Splits, divide
from voiceclust.trees.search.best_question import Batch, Search
from voiceclust.trees.threads import available_cores, serial_blas
from voiceclust.trees.tree import SWITCH, Tree

MAX_ROWS = 1 << 24  # counts stay exact in float32
_BATCH_CELLS = 1 << 20
_BATCH_NODES = 1 << 11
_BATCH_ROWS = 1 << 17  # a batch with more is halved, which gives a second thread work


@dataclass(eq=False)
class _Step:
    """What became of a batch: its splits, its children's sums, and the steps that took those on."""

    batch: Batch | None
    nodes: np.ndarray  # among the children of the step before
    splits: Splits = field(init=False)
    totals: np.ndarray = field(init=False)
    onward: list["_Step"] = field(default_factory=list)


def grow(
    search: Search,
    criterion: Criterion,
    *,
    rows: np.ndarray | None = None,
    weights: np.ndarray | None = None,
    workers: int | None = None,
) -> Tree:
    """Grow a tree on the search's table, or on some `rows` of it. `weights` has one entry a table row.

    >>> from voiceclust.trees.criteria.variance import Variance
    >>> from voiceclust.trees.search.best_question import BestQuestion
    >>> from voiceclust.trees.table import Column, Table
    >>> table = Table([Column.categorical("name", ["a", "a", "t", "t"])])
    >>> grow(BestQuestion(table), Variance(np.array([9.0, 7.0, 2.0, 4.0]))).value.ravel().tolist()
    [5.5, 8.0, 3.0]
    """
    rows = np.arange(len(search.table)) if rows is None else np.asarray(rows, np.intp)
    if weights is not None:
        rows = rows[weights[rows] > 0]
    if not 0 < len(rows) <= MAX_ROWS:
        raise VoiceclustError(f"a tree needs 1 to {MAX_ROWS:,} rows of positive weight, not {len(rows):,}")
    root = Frontier(
        rows, None if weights is None else weights[rows].astype(np.float64), np.array([len(rows)])
    )
    return grow_from(search, criterion, root, workers=workers).subtree(0)[0]


def grow_from(search: Search, criterion: Criterion, roots: Frontier, *, workers: int | None = None) -> Tree:
    """Grow a tree from each of `roots` at once, in one set of arrays that begins with the roots."""
    workers, rows = workers or available_cores(), len(roots.rows)
    cells = rows * search.cells_per_node * (criterion.width if criterion.additive else rows)
    # Freeing one large block makes glibc keep smaller ones, rather than fault their pages in at every level.
    np.empty(30 << 20, np.uint8)
    # Finding BLAS takes longer than a small tree does, and it starts no threads for one.
    is_serial = cells <= 1 << 18 or os.environ.get("OPENBLAS_NUM_THREADS") == "1"
    with nullcontext() if is_serial else serial_blas():
        start = _Step(None, np.zeros(0, np.intp))
        _open_children(search, criterion, start, roots, 0, None, workers)
        is_large = cells > 1 << 28 or rows > _BATCH_ROWS
        _run(lambda step: _expand(search, criterion, step, workers), start.onward, workers if is_large else 1)
        return _assemble(search, criterion, start)


def _expand(search: Search, criterion: Criterion, step: _Step, workers: int) -> list[_Step]:
    batch, step.batch = step.batch, None
    assert batch is not None
    step.splits = search.choose(criterion, batch, workers)
    divided = step.splits.child_count > 0
    if not divided.any():
        step.totals = batch.totals[:0]
        return []
    parents = batch.memo if batch.memo is None or divided.all() else batch.memo[divided]
    children = divide(search.table, batch.frontier, step.splits, indivisible=search.indivisible)
    _open_children(search, criterion, step, children, batch.depth + 1, parents, workers)
    return step.onward


def _open_children(
    search: Search,
    criterion: Criterion,
    step: _Step,
    children: Frontier,
    depth: int,
    parents: np.ndarray | None,
    workers: int,
) -> None:
    step.totals = criterion.totals(children)
    is_open = search.is_open(criterion, step.totals, depth) & (children.sizes > 1)
    opened = np.flatnonzero(is_open)
    if not len(opened):
        return
    memo = search.memo(criterion, children, is_open, parents, workers)
    most = min(max(_BATCH_CELLS // (search.cells_per_node * criterion.width), 1), _BATCH_NODES)
    cuts = set(range(0, len(opened), -(-len(opened) // -(-len(opened) // most))))
    reach = np.cumsum(children.sizes[opened])
    if len(cuts) == 1 and len(opened) > 1 and reach[-1] > _BATCH_ROWS:
        half = int(np.abs(reach - reach[-1] / 2).argmin())
        if min(reach[half], reach[-1] - reach[half]) > _BATCH_ROWS // 4:
            cuts.add(half + 1)
    edges = [*sorted(cuts), len(opened)]
    for part in map(slice, edges, edges[1:]):
        nodes = opened[part]
        batch = Batch(children.take(nodes), step.totals[nodes], depth, None if memo is None else memo[part])
        step.onward.append(_Step(batch, nodes))


def _run(expand: Callable[[_Step], list[_Step]], steps: list[_Step], workers: int) -> None:
    """Expand steps and all that they lead to, newest first, so that few tallies are alive at once."""
    waiting = list(steps)
    if workers < 2:
        while waiting:
            waiting.extend(expand(waiting.pop()))
        return
    from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait

    running: set[Future[list[_Step]]] = set()
    with ThreadPoolExecutor(workers) as pool:
        while waiting or running:
            if len(waiting) == 1 and not running:
                waiting = list(expand(waiting[0]))
                continue
            while waiting and len(running) < workers:
                running.add(pool.submit(expand, waiting.pop()))
            done, running = wait(running, return_when=FIRST_COMPLETED)
            for future in done:
                waiting.extend(future.result())


def _assemble(search: Search, criterion: Criterion, start: _Step) -> Tree:
    steps, totals, size = [(step, step.nodes) for step in start.onward], [start.totals], len(start.totals)
    for step, _ in steps:  # the list grows as it is read
        steps.extend((onward, size + onward.nodes) for onward in step.onward)
        totals.append(step.totals)
        size += len(step.totals)
    every = Splits.none(size)
    first_child, size = np.zeros(size, np.int32), len(start.totals)
    runs, offsets = [every.switches], {id(every.switches): 0}
    switch_count = 0
    for step, nodes in steps:
        splits = step.splits
        if id(splits.switches) not in offsets:
            offsets[id(splits.switches)] = switch_count
            runs.append(splits.switches)
            switch_count += len(splits.switches)
        for name in ("kind", "column", "child_count", "gain"):
            getattr(every, name)[nodes] = getattr(splits, name)
        every.operand[nodes] = splits.operand + offsets[id(splits.switches)] * (splits.kind == SWITCH)
        first_child[nodes] = size + np.cumsum(splits.child_count) - splits.child_count
        size += len(step.totals)
    sums = np.concatenate(totals)
    return Tree(
        search.table.fields, every.kind, every.column, every.operand, first_child, every.child_count,
        sums[:, 0], criterion.cost(sums), every.gain, criterion.value(sums), np.concatenate(runs),
    )  # fmt: skip
