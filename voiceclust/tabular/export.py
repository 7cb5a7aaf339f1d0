"""C4.5 and CART trees as Festival runs them."""

import re
from collections import deque
from pathlib import Path

import numpy as np

from voiceclust.errors import VoiceclustError
from voiceclust.formats.festival import sexpr
from voiceclust.formats.festival.wagon_tree import format_number, format_tree
from voiceclust.formats.files import StrPath, write_text
from voiceclust.tabular.model import TableModel, load_table_model
from voiceclust.trees.prediction import class_shares, likeliest
from voiceclust.trees.tree import IS, LEAF, LESS, NODE_ARRAYS, SWITCH, Tree


def export_festival(model: TableModel | StrPath, folder: StrPath, *, name: str | None = None) -> list[Path]:
    """Write NAME.scm, which sets NAME_tree, and NAME.tree, as wagon would. Returns their paths.

    NAME is by default the model file's stem, or else the target's name.
    """
    if not isinstance(model, TableModel):
        name, model = name or Path(model).stem, load_table_model(model)
    if model.too_fine:
        raise VoiceclustError(
            f"Festival computes in single precision, which cannot keep this tree's thresholds on "
            f"{model.too_fine[0]!r}; shift or round that feature to seven digits and train again"
        )
    tree, origin = _binary(model)
    shares = class_shares(model.tree)

    def leaf(node: int) -> str:
        old = origin[node]
        if model.classes is None:
            deviation = (tree.cost[node] / tree.weight[node]) ** 0.5
            return f"({format_number(deviation)} {format_number(tree.value[node, 0])})"
        pairs = (
            f"({sexpr.atom(c)} {p:.6g})" for c, p in zip(model.classes, shares[old].tolist(), strict=True)
        )
        return f"({' '.join(pairs)} {sexpr.atom(model.classes[likeliest(shares[old, None])[0]])})"

    text = format_tree(tree, leaf, portable=False)
    name = re.sub(r"[^A-Za-z0-9_]+", "_", name or model.target)
    name = name if name[:1].isalpha() else f"model_{name}"
    paths = [Path(folder, f"{name}.scm"), Path(folder, f"{name}.tree")]
    write_text(
        paths[0], f";; (wagon_predict ITEM {name}_tree) gives the prediction.\n(set! {name}_tree '\n{text})\n"
    )
    write_text(paths[1], text + "\n")
    return paths


def _binary(model: TableModel) -> tuple[Tree, list[int]]:
    """The tree in yes-or-no questions, and each new node's old number.

    A test with many branches becomes a chain, heaviest branch first. A value that none of them lists ends
    at a leaf with the test's own classes, much as an unknown value mixes all branches.
    """
    tree, origin, questions, runs = (
        model.tree,
        list[int](),
        list[tuple[int, float]](),
        [np.zeros(0, np.int32)],
    )
    waiting: deque[tuple[int, list[int] | None]] = deque(
        [(0, None)]
    )  # a node, and its branches not yet asked
    size = 0
    while waiting:
        node, branches = waiting.popleft()
        origin.append(node)
        children = tree.children(node)
        if tree.is_leaf[node] or branches == []:
            questions.append((LEAF, 0))
        elif tree.kind[node] != SWITCH:
            questions.append(
                (LESS, float(model.single_limit(node)))
                if tree.kind[node] == LESS
                else (IS, tree.operand[node])
            )
            waiting.extend((child, None) for child in children)
        else:
            branch, *others = branches or np.argsort(-tree.weight[children], kind="stable").tolist()
            start, values = int(tree.operand[node]), tree.fields[tree.column[node]].values or ()
            is_asked = tree.switches[start : start + len(values) + 1] == branch
            if is_asked.sum() == 1:
                questions.append((IS, is_asked.argmax()))
            else:
                questions.append((SWITCH, size))
                runs.append((~is_asked).astype(np.int32))
                size += len(is_asked)
            waiting.extend([(children[branch], None), (node, others)])
    kind, operand = np.array(questions, np.float64).T
    counts = 2 * (kind != LEAF)
    arrays = {name: getattr(tree, name)[origin] for name in NODE_ARRAYS}
    arrays |= {"kind": kind.astype(np.int8), "operand": operand, "child_count": counts}
    arrays["first_child"] = 1 + np.cumsum(counts) - counts
    return Tree(tree.fields, **arrays, switches=np.concatenate(runs)), origin
