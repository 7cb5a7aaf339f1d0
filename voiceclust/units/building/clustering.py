"""Each unit type's tree, and the candidates at its leaves."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import pairwise, starmap
from typing import NamedTuple

import numpy as np

from voiceclust.signal.embedding import squared_distances
from voiceclust.trees.criteria.pairwise import Pairwise
from voiceclust.trees.criteria.variance import Variance
from voiceclust.trees.frontier import Frontier
from voiceclust.trees.grower import grow_from
from voiceclust.trees.pruning import shrink
from voiceclust.trees.routing import route
from voiceclust.trees.search.best_question import BestQuestion
from voiceclust.trees.table import Table
from voiceclust.trees.tree import Tree
from voiceclust.units.building.ridge import predict_points

# Chosen on a tenth of the Russian training list.
_PREDICTED_SHARE = (
    0.75  # The tree is grown on a mix of the ridge prediction, by this share, and the unit itself.
)
_SEARCHED_DIMENSIONS = 16
_SHRINKAGE = 2.0
_OUTLIER_SPREADS = 6.0
_DEVIATIONS_A_MEDIAN = 1.4826  # standard deviations in a normal distribution's median deviation
_ENOUGH_TO_JUDGE = 20  # A type with fewer units has no outliers.
_USEFUL_MARGIN = 0.1  # a candidate that costs this much more than its leaf's best is chosen 1/e as often

_LEAVES_AT_ONCE = 256
_POOL = 4096  # Those leaves are compared with only this many units, which keeps a large type's cost linear.


@dataclass(frozen=True)
class ClusterSettings:
    partition: bool
    min_leaf: int
    balance: float
    min_gain: float
    candidates: int
    prune: float
    keep_outliers: bool


class Lists(NamedTuple):
    sizes: np.ndarray  # (nodes,); only leaves have lists
    listed: np.ndarray  # the lists end to end, each with its best unit first
    costs: np.ndarray  # beside `listed`


@dataclass(frozen=True, eq=False)
class TypeClusters:
    """Units are numbered within the type. The tree's nodes hold centres among the `points`."""

    tree: Tree
    points: np.ndarray
    leaf: np.ndarray  # of each unit's own context
    kept: np.ndarray
    lists: Lists


def cluster_types(
    table: Table,
    points_by_type: list[np.ndarray],
    settings: ClusterSettings,
    matrix: np.ndarray | None = None,
) -> list[TypeClusters]:
    """Grow the trees of some types together, which costs small ones far less than one after another.

    Args:
        table: the features of their units, one type's after another's.
        points_by_type: for each, (units, dimensions), centred.
        settings: as `build` has them.
        matrix: (units, units), for a partition of one type to be grown on.
    """
    points, sizes = np.concatenate(points_by_type), np.array(list(map(len, points_by_type)))
    spans = list(starmap(slice, pairwise([0, *np.cumsum(sizes).tolist()])))
    predicted, kept = predict_points(table, points, spans), np.ones(len(points), bool)
    if not settings.keep_outliers:
        for span in spans:
            kept[span] = ~_outliers(points[span] - predicted[span])
    search = BestQuestion(
        table, min_leaf=settings.min_leaf, balance=settings.balance, min_gain=settings.min_gain
    )
    if settings.partition:
        targets, criterion = points, Variance(points) if matrix is None else Pairwise(matrix)
    else:
        targets = points + _PREDICTED_SHARE * (predicted - points)
        criterion = Variance(targets[:, :_SEARCHED_DIMENSIONS])
    types = np.repeat(np.arange(len(sizes)), sizes)  # also each unit's root
    forest = grow_from(
        search, criterion, Frontier.grouped(np.flatnonzero(kept), types[kept], len(sizes)), workers=1
    )
    nodes = route(forest, table, roots=types)
    forest = replace(forest, value=_node_means(forest, nodes[kept], targets[kept]))
    if not settings.partition:
        forest = shrink(forest, _SHRINKAGE)

    clusters, renumbered = [], np.empty(len(forest), np.intp)
    for root, span in enumerate(spans):
        tree, old = forest.subtree(root)
        renumbered[old] = np.arange(len(tree))
        clusters.append(_with_lists(tree, points[span], renumbered[nodes[span]], kept[span], settings))
    return clusters


def _with_lists(
    tree: Tree, points: np.ndarray, leaf: np.ndarray, kept: np.ndarray, settings: ClusterSettings
) -> TypeClusters:
    count = None if settings.partition else settings.candidates
    if settings.prune:
        lists = list_candidates(tree, points, leaf, kept, count)
        kept = _most_useful(tree, kept, *lists, round(len(points) * (1 - settings.prune)))
    tree = replace(tree, value=tree.value.astype(np.float16))
    return TypeClusters(
        tree, points.astype(np.float16), leaf, kept, list_candidates(tree, points, leaf, kept, count)
    )


def list_candidates(
    tree: Tree, points: np.ndarray, leaf: np.ndarray, kept: np.ndarray, count: int | None
) -> Lists:
    """At each leaf, the `count` kept units nearest its centre; or, for None, its own."""
    return _members(tree, points, leaf, kept) if count is None else _nearest(tree, points, leaf, kept, count)


def _outliers(residuals: np.ndarray) -> np.ndarray:
    """Units far from what their context predicts: mislabelled, misaligned or disturbed."""
    if len(residuals) < _ENOUGH_TO_JUDGE:
        return np.zeros(len(residuals), bool)
    distances = np.linalg.norm(residuals, axis=1)
    middle = np.median(distances)
    spread = _DEVIATIONS_A_MEDIAN * np.median(np.abs(distances - middle))
    return distances > max(middle + _OUTLIER_SPREADS * spread, 2 * middle)


def _node_means(tree: Tree, leaf: np.ndarray, points: np.ndarray) -> np.ndarray:
    order = np.argsort(leaf, kind="stable")
    leaves, starts = np.unique(leaf[order], return_index=True)
    sums = np.zeros((len(tree), points.shape[1]), np.float32)
    sums[leaves] = np.add.reduceat(points[order], starts)
    return tree.sum_upward(sums) / tree.weight[:, None].astype(np.float32)


def _members(tree: Tree, points: np.ndarray, leaf: np.ndarray, kept: np.ndarray) -> Lists:
    units = np.flatnonzero(kept)
    costs = ((points[units] - tree.value[leaf[units]]) ** 2).sum(axis=1)
    order = np.lexsort((costs, leaf[units]))
    return Lists(np.bincount(leaf[units], minlength=len(tree)), units[order], costs[order])


def _nearest(tree: Tree, points: np.ndarray, leaf: np.ndarray, kept: np.ndarray, count: int) -> Lists:
    units, leaves = np.flatnonzero(kept), np.flatnonzero(tree.is_leaf)
    count, pool_size, usable = min(count, len(units)), max(_POOL, 8 * count), points[units]
    listed, costs = np.empty((len(leaves), count), np.intp), np.empty((len(leaves), count), np.float32)
    for block in _alike(tree.value[leaves].astype(np.float32)):
        centres, pool = tree.value[leaves[block]].astype(np.float32), np.arange(len(units))
        if len(units) > 2 * pool_size:
            to_block = squared_distances(centres[:: len(centres) // 16 + 1], usable).min(axis=0)
            to_block[np.isin(leaf[units], leaves[block])] = 0
            pool = np.sort(np.argpartition(to_block, pool_size)[:pool_size])
        # Floats that are not negative sort as their bits do. So with the cost in a 64-bit key's high half and the
        # unit in its low half, one partial sort finds both, and ties go to the earlier unit.
        keys = np.empty((len(centres), len(pool), 2), "<u4")
        keys[..., 0], keys[..., 1] = units[pool], squared_distances(centres, usable[pool]).view(np.uint32)
        packed = keys.view("<u8")[..., 0]
        packed.partition(count - 1, axis=1)
        best = np.sort(packed[:, :count], axis=1)
        listed[block], costs[block] = best & 0xFFFFFFFF, (best >> 32).astype(np.uint32).view(np.float32)
    return Lists(tree.is_leaf * count, listed.ravel(), costs.ravel())


def _alike(centres: np.ndarray) -> list[np.ndarray]:
    """Blocks of centres that lie near each other, from halving along the widest axis."""
    blocks, waiting = [], [np.arange(len(centres))]
    while waiting:
        block = waiting.pop()
        if len(block) <= _LEAVES_AT_ONCE:
            blocks.append(block)
        else:
            along = centres[block, centres[block].var(axis=0).argmax()]
            waiting += np.array_split(block[np.argsort(along, kind="stable")], 2)
    return blocks


def _most_useful(
    tree: Tree, kept: np.ndarray, sizes: np.ndarray, listed: np.ndarray, costs: np.ndarray, count: int
) -> np.ndarray:
    """The `count` units that selection would miss most: those near the top of well-used leaves' lists."""
    node = np.repeat(np.arange(len(tree)), sizes)
    odds = np.exp((costs[(np.cumsum(sizes) - sizes)[node]] - costs.astype(np.float64)) / _USEFUL_MARGIN)
    use = np.bincount(listed, tree.weight[node] * odds / np.bincount(node, odds)[node], len(kept))
    chosen = np.zeros_like(kept)
    chosen[np.argsort(np.where(kept, -use, np.inf), kind="stable")[: max(count, 1)]] = True
    return chosen & kept


def joined_clusters(
    clusters: list[TypeClusters], members: list[np.ndarray]
) -> tuple[Tree, dict[str, np.ndarray]]:
    """A voice's tree and arrays. Clusters number nodes and units within a type; a voice numbers them throughout.

    `members` has each type's units, by the voice's numbers.
    """
    tree, roots = Tree.join([one.tree for one in clusters])
    places = np.argsort(np.concatenate(members))

    def as_recorded(by_type: Iterable[np.ndarray]) -> np.ndarray:
        return np.concatenate(list(by_type))[places]

    listed = [units.astype(np.int32)[one.lists.listed] for one, units in zip(clusters, members, strict=True)]
    return tree, {
        "roots": roots,
        "leaf": as_recorded(one.leaf + root for one, root in zip(clusters, roots, strict=True)).astype(
            np.int32
        ),
        "kept": as_recorded(one.kept for one in clusters),
        "points": as_recorded(one.points for one in clusters),
        "list_edges": np.append(0, np.cumsum(np.concatenate([one.lists.sizes for one in clusters]))),
        "listed": np.concatenate(listed),
        "costs": np.concatenate([one.lists.costs for one in clusters]).astype(np.float32, copy=False),
    }
