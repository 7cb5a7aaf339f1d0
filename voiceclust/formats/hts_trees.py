"""HTS tree files: what HHEd's ST writes and LT reads, and the tree blocks of an .htsvoice."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from voiceclust.errors import VoiceclustError
from voiceclust.formats.files import StrPath, read_text
from voiceclust.formats.htk.htk_text import QUOTED, Scanner, bare_or_quoted, quote, unquote
from voiceclust.formats.htk.hts_questions import (
    MAX_QUESTION_FILE_BYTES,
    Question,
    answer_questions,
    format_questions,
    scan_question,
    split_patterns,
)
from voiceclust.trees.pruning.by_statistics import split_order
from voiceclust.trees.routing import route
from voiceclust.trees.tree import IS, LEAF, Tree

_QS, _OPEN, _CLOSE = re.compile(r"QS\s"), re.compile(r"\{"), re.compile(r"\}")
_HEADER = re.compile(r"(\S+?)\[([0-9]{1,4})\](?:\.stream\[([-,0-9]+)\])?(?!\S)")
_ROW = re.compile(r"(-?[0-9]{1,9})" + rf"[ \t]+({QUOTED}|\S+)" * 3)
_NODE = re.compile(r"-?[0-9]{1,9}")


@dataclass(frozen=True, eq=False)
class HtsTree:
    """The tree of one state, for the labels that `patterns` match. No `streams` means all of them.

    The tree's fields are `Question`s, with names and patterns, and a node's first child is "yes". `names` has
    one entry a node: the tied state of a leaf, which several leaves may share, and "" for the others.
    """

    tree: Tree
    names: tuple[str, ...]
    state: int = 2  # HTK numbers emitting states from 2
    streams: tuple[int, ...] = ()
    patterns: tuple[str, ...] = ("*",)

    @property
    def questions(self) -> list[Question]:
        """Those that the tree asks."""
        asked = (self.tree.fields[column] for column in np.unique(self.tree.column[~self.tree.is_leaf]))
        return [field for field in asked if isinstance(field, Question)]

    def lookup(self, labels: Sequence[str]) -> list[str]:
        """The tied state of each label, seen in training or not."""
        return [self.names[leaf] for leaf in route(self.tree, answer_questions(self.questions, labels))]


def asked_questions(trees: Sequence[HtsTree]) -> list[Question]:
    questions: dict[str, Question] = {}
    for question in (question for tree in trees for question in tree.questions):
        if set(questions.setdefault(question.name, question).patterns) != set(question.patterns):
            raise VoiceclustError(f"two trees mean different things by the question {question.name!r}")
    return list(questions.values())


def parse_numbers(text: str) -> tuple[int, ...]:
    """HTK's lists of states or streams, such as `2-4,6`. Empty if `text` is not one."""
    ranges = [re.fullmatch(r"\s*([0-9]{1,3})\s*(?:-\s*([0-9]{1,3})\s*)?", part) for part in text.split(",")]
    if not all(ranges):
        return ()
    return tuple(sorted({n for r in ranges if r for n in range(int(r[1]), int(r[2] or r[1]) + 1)}))


def read_trees(path: StrPath) -> list[HtsTree]:
    return parse_trees(read_text(path, limit=MAX_QUESTION_FILE_BYTES), path)


def parse_trees(text: str, path: StrPath) -> list[HtsTree]:
    """The files hold no statistics, so the trees' weights, costs and gains are 0."""
    scanner, questions, trees = Scanner(text, path), {}, []
    while not scanner.at_end():
        if scanner.accept(_QS):
            written = scan_question(scanner, "QS")
            questions[written.name] = Question(written.name, patterns=written.patterns)
            continue
        owner, state, streams = scanner.expect(_HEADER, "QS or a tree's header, such as {*}[2]").groups()
        if streams and not parse_numbers(streams):
            raise scanner.error(f"{streams!r} is not a list of streams")
        if owner.startswith("{"):
            patterns = split_patterns(owner[1:-1].removeprefix("(").removesuffix(")"))
        else:  # HTK names a base phone
            patterns = tuple(form.format(unquote(owner)) for form in ("{}", "*-{}+*", "{}+*", "*-{}"))
        tree = _scan_body(scanner, questions)
        trees.append(replace(tree, state=int(state), streams=parse_numbers(streams or ""), patterns=patterns))
    if not trees:
        raise VoiceclustError("holds no tree", path)
    return trees


def _scan_body(scanner: Scanner, questions: Mapping[str, Question]) -> HtsTree:
    rows: dict[int, tuple[str, str, str]] = {}
    if scanner.accept(_OPEN):
        while not scanner.accept(_CLOSE):
            number, name, no, yes = scanner.expect(
                _ROW, "a node's number, question and two children"
            ).groups()
            if unquote(name) not in questions:
                raise scanner.error(f"question {unquote(name)!r} is not defined")
            if int(number) in rows:
                raise scanner.error(f"node {number} is listed twice")
            rows[int(number)] = unquote(name), yes, no
        nodes = ["0"]
    else:
        nodes = [quote(scanner.word("the tree's nodes, or its only leaf"))]
    asked: dict[str, int] = {}
    column, first_child, names = [], [], []
    for node in nodes:  # the list grows as it is read
        is_inner = _NODE.fullmatch(node) is not None
        if is_inner and int(node) not in rows:
            raise scanner.error(f"the tree that ends here lacks node {node}, or reaches it twice")
        name, *children = rows.pop(int(node)) if is_inner else ("",)
        column.append(asked.setdefault(name, len(asked)) if is_inner else 0)
        first_child.append(len(nodes) * is_inner)
        names.append("" if is_inner else unquote(node))
        nodes.extend(children)
    if rows:
        raise scanner.error(f"the tree that ends here never reaches node {next(iter(rows))}")
    first, zeros = np.array(first_child, np.int32), np.zeros(len(nodes))
    tree = Tree(
        tuple(questions[name] for name in asked), np.where(first, IS, LEAF).astype(np.int8),
        np.array(column, np.int32), zeros, first, np.int32(2) * (first > 0), zeros, zeros, zeros,
        np.zeros((len(nodes), 0)), np.zeros(0, np.int32),
    )  # fmt: skip
    return HtsTree(tree, tuple(names))


def format_trees(trees: Sequence[HtsTree]) -> str:
    return "\n".join([format_questions(asked_questions(trees), quote_names=False), *map(_format_tree, trees)])


def _format_tree(named: HtsTree) -> str:
    tree, streams = named.tree, ",".join(map(str, named.streams))
    header = f"{{{','.join(named.patterns)}}}[{named.state}]" + f".stream[{streams}]" * bool(streams)
    if tree.is_leaf[0]:
        return f"{header}\n   {quote(named.names[0])}\n"
    numbers = {node: str(-place) for place, node in enumerate(split_order(tree))}
    lines = [header, "{"]
    for node, number in numbers.items():
        yes, no = (numbers.get(child) or quote(named.names[child]) for child in tree.children(node))
        lines.append(
            f"{number:>4} {bare_or_quoted(tree.fields[tree.column[node]].name):<45} {no:>15} {yes:>15}"
        )
    return "\n".join([*lines, "}\n"])
