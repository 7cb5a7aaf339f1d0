"""Smoothing a tree without cutting it: each node leans on its ancestors."""

from dataclasses import replace

from voiceclust.trees.tree import Tree


def shrink(tree: Tree, strength: float) -> Tree:
    """Damp each step from parent to child, the more so the fewer rows the parent has.

    A parent of weight `strength` passes on half of the step (Agarwal et al., 2022: hierarchical shrinkage).
    """
    value = tree.value.copy()
    for nodes in tree.levels()[1:]:
        parents = tree.parent[nodes]
        kept = tree.weight[parents] / (tree.weight[parents] + strength)
        value[nodes] = value[parents] + (tree.value[nodes] - tree.value[parents]) * kept[:, None]
    return replace(tree, value=value)
