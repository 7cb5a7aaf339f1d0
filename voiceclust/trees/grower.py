"""Growing a tree of any kind. It works on a level of nodes at a time, and cuts a level up when it outgrows the cache.

docs/internals.md follows six rows through it.
"""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, field

import numpy as np

from voiceclust.errors import VoiceclustError
from voiceclust.trees.arrays import ceil_div, exclusive_cumsum, keep_freed_memory
from voiceclust.trees.criteria.criterion import Criterion
from voiceclust.trees.frontier import Frontier, Splits, divide
from voiceclust.trees.search.rule import Batch, Search
from voiceclust.trees.threads import available_cores, serial_blas
from voiceclust.trees.tree import SWITCH, Tree

MAX_ROWS = 1 << 24  # counts stay exact in float32
_BATCH_CELLS = 1 << 20  # the most cells that a batch's histograms may have
_BATCH_NODES = 1 << 11
_BATCH_ROWS = 1 << 17  # a batch with more is halved, which gives a second thread work
# A job's size is its rows times the cells of a node's histogram.
_CELLS_WORTH_LIMITING_BLAS = 1 << 18  # a smaller tree takes less time than finding BLAS does
_CELLS_WORTH_THREADS = 1 << 28


@dataclass(eq=False)
class _Step:
    """A batch of nodes, and later what became of it."""

    batch: Batch | None  # None once it has been searched, to free its memory
    nodes: np.ndarray  # (nodes,): their places among the children of the step before
    splits: Splits = field(init=False)
    totals: np.ndarray = field(init=False)  # (children, statistics)
    onward: list["_Step"] = field(default_factory=list)  # the batches of the children that are still open


def grow(
    search: Search,
    criterion: Criterion,
    *,
    rows: np.ndarray | None = None,
    weights: np.ndarray | None = None,
    workers: int | None = None,
) -> Tree:
    """Grow a tree, in which `search` picks the questions and `criterion` says what they gain.

    Args:
        search: The rule for choosing questions, with its table and its limits.
        criterion: The statistics of each row of that table, and the cost of their sums.
        rows: The rows to grow on. By default, all.
        weights: (table rows,): how many times each row counts.
        workers: The number of threads; by default, one a core. It never changes the tree.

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
    return grow_from(search, criterion, Frontier.of_root(rows, weights), workers=workers).subtree(0)[0]


def grow_from(search: Search, criterion: Criterion, roots: Frontier, *, workers: int | None = None) -> Tree:
    """Grow a tree from each of `roots` at once, in one set of arrays that begins with the roots."""
    workers, rows = workers or available_cores(), len(roots.rows)
    cells = rows * search.cells_per_node * (criterion.width if criterion.additive else rows)
    keep_freed_memory()
    with nullcontext() if cells <= _CELLS_WORTH_LIMITING_BLAS else serial_blas():
        start = _Step(None, np.zeros(0, np.intp))  # its children are the roots
        _open_children(search, criterion, start, roots, 0, None, workers)
        is_large = cells > _CELLS_WORTH_THREADS or rows > _BATCH_ROWS
        _run(lambda step: _expand(search, criterion, step, workers), start.onward, workers if is_large else 1)
        return _assemble(search, criterion, start)


def _expand(search: Search, criterion: Criterion, step: _Step, workers: int) -> list[_Step]:
    """Choose the questions of a step's batch, divide its rows, and return the steps that follow."""
    batch, step.batch = step.batch, None
    assert batch is not None
    step.splits = search.choose(criterion, batch, workers)
    divided = step.splits.child_count > 0
    if not divided.any():
        step.totals = batch.totals[:0]
        return []
    parents = batch.histograms if batch.histograms is None or divided.all() else batch.histograms[divided]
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
    """Sum a step's `children`, and put those worth searching into batches. `parents` are its histograms."""
    step.totals = criterion.totals(children)
    is_open = search.is_open(criterion, step.totals, depth) & (children.sizes > 1)
    opened = np.flatnonzero(is_open)
    if not len(opened):
        return
    histograms = search.histograms(criterion, children, is_open, parents, workers)
    for part in _batches(children.sizes[opened], search.cells_per_node * criterion.width):
        nodes, own = opened[part], None if histograms is None else histograms[part]
        step.onward.append(_Step(Batch(children.take(nodes), step.totals[nodes], depth, own), nodes))


def _batches(sizes: np.ndarray, cells_per_node: int) -> list[slice]:
    """Nodes with so many rows each, cut into the fewest equal batches that are small enough."""
    most_nodes = min(max(_BATCH_CELLS // cells_per_node, 1), _BATCH_NODES)
    count = ceil_div(len(sizes), most_nodes)
    starts = list(range(0, len(sizes), ceil_div(len(sizes), count)))
    rows_so_far = np.cumsum(sizes)
    if count == 1 and rows_so_far[-1] > _BATCH_ROWS:
        middle = int(np.abs(rows_so_far - rows_so_far[-1] / 2).argmin())
        if min(rows_so_far[middle], rows_so_far[-1] - rows_so_far[middle]) > _BATCH_ROWS // 4:
            starts.append(middle + 1)
    return list(map(slice, starts, [*starts[1:], len(sizes)]))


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
    """Number the nodes, the roots first and then each step's children, and gather the steps into arrays."""
    steps = [(step, step.nodes) for step in start.onward]  # each with the numbers of its batch's nodes
    totals, size = [start.totals], len(start.totals)
    eldest = []  # for each step, the number of its first child
    for step, _ in steps:  # the list grows as it is read
        steps.extend((onward, size + onward.nodes) for onward in step.onward)
        totals.append(step.totals)
        eldest.append(size)
        size += len(step.totals)

    every, first_child = Splits.none(size), np.zeros(size, np.int32)
    # A search may hand every batch one and the same array of switches, which is then stored once.
    runs, offsets, switch_count = [every.switches], dict[int, int](), 0
    for (step, nodes), first in zip(steps, eldest, strict=True):
        splits = step.splits
        if id(splits.switches) not in offsets:
            offsets[id(splits.switches)] = switch_count
            runs.append(splits.switches)
            switch_count += len(splits.switches)
        for name in ("kind", "column", "child_count", "gain"):
            getattr(every, name)[nodes] = getattr(splits, name)
        shift = np.where(splits.kind == SWITCH, offsets[id(splits.switches)], 0)
        every.operand[nodes] = splits.operand + shift
        first_child[nodes] = first + exclusive_cumsum(splits.child_count)
    sums = np.concatenate(totals)
    return Tree(
        fields=search.table.fields,
        kind=every.kind,
        column=every.column,
        operand=every.operand,
        first_child=first_child,
        child_count=every.child_count,
        weight=sums[:, 0],
        cost=criterion.cost(sums),
        gain=every.gain,
        value=criterion.value(sums),
        switches=np.concatenate(runs),
    )
