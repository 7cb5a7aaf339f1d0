"""HTS tree files: what HHEd's ST writes and LT reads, and the tree blocks of an .htsvoice."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from voiceclust.errors import VoiceclustError, counted
from voiceclust.formats.files import StrPath, read_text
from voiceclust.formats.htk.htk_text import QUOTED, Scanner, bare_or_quoted, quote, quote_for_engine, unquote
from voiceclust.formats.htk.hts_questions import (
    MAX_QUESTION_FILE_BYTES,
    Question,
    answer_questions,
    format_questions,
    scan_question,
    split_patterns,
)
from voiceclust.formats.protection import FileKind
from voiceclust.trees.builder import TreeBuilder
from voiceclust.trees.pruning import split_order
from voiceclust.trees.routing import route
from voiceclust.trees.search.yes_no import YES_NO
from voiceclust.trees.tree import Tree

FIRST_STATE = 2  # HTK's number for a model's first emitting state
_QS, _OPEN, _CLOSE = re.compile(r"QS\s"), re.compile(r"\{"), re.compile(r"\}")
_HEADER = re.compile(r"(\S+?)\[([0-9]{1,4})\](?:\.stream\[([-,0-9]+)\])?(?!\S)")
_ROW = re.compile(r"(-?[0-9]{1,9})" + rf"[ \t]+({QUOTED}|\S+)" * 3)
_QUOTE_AFTER_OPENING = re.compile(r'(?<=[\s,])""')
_NODE = re.compile(r"-?[0-9]{1,9}")
# As HHEd does, we replace any file of trees. A file of only questions is not one.
TREES_FILE = FileKind("trees", "a file of HTS trees", lambda path: bool(read_trees(path)))


@dataclass(frozen=True, eq=False)
class HtsTree:
    """The tree of one state, for the labels that `patterns` match. No `streams` means all of them.

    The tree's fields are `Question`s, with names and patterns, and a node's first child is "yes". `names` has
    one entry a node: the tied state of a leaf, which several leaves may share, and "" for the others.
    """

    tree: Tree
    names: tuple[str, ...]
    state: int = FIRST_STATE
    streams: tuple[int, ...] = ()
    patterns: tuple[str, ...] = ("*",)
    phone: str | None = None  # HTK names a tree by its centre phone; HTS, with -p, by its patterns

    def __repr__(self) -> str:
        return f"<HtsTree for state {self.state}: {counted(len(set(self.names) - {''}), 'tied state')}>"

    def of_phone(self, phone: str) -> "HtsTree":
        """This tree, for the labels with that centre phone."""
        patterns = (phone, f"*-{phone}+*", f"{phone}+*", f"*-{phone}")
        return replace(self, phone=phone, patterns=patterns)

    @property
    def questions(self) -> list[Question]:
        """The questions that the tree asks."""
        asked = (self.tree.fields[column] for column in self.tree.asked)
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


def parse_trees(text: str, path: StrPath, *, for_engine: bool = False) -> list[HtsTree]:
    """The files hold no statistics, so the trees' weights, costs and gains are 0.

    A backslash starts an escape for HHEd. With `for_engine` it is itself, as it is for hts_engine.
    """
    if for_engine:
        # Respell it for HHEd. The engine takes the byte after an opening quote as it is, even another quote.
        text = _QUOTE_AFTER_OPENING.sub(r'"\\"', text.replace("\\", "\\\\"))
    scanner, questions, trees = Scanner(text, path), {}, []
    while not scanner.at_end():
        if scanner.accept(_QS):
            written = scan_question(scanner, "QS")
            questions[written.name] = Question(written.name, patterns=written.patterns)
            continue
        owner, state, streams = scanner.expect(_HEADER, "QS or a tree's header, such as {*}[2]").groups()
        if streams and not parse_numbers(streams):
            raise scanner.error(f"{streams!r} is not a list of streams")
        tree = replace(_scan_body(scanner, questions), state=int(state), streams=parse_numbers(streams or ""))
        if owner.startswith("{"):
            # HHEd reads the header as a word, and then the patterns in it as words again.
            listed = owner if for_engine else unquote(owner)
            patterns = split_patterns(listed[1:-1].removeprefix("(").removesuffix(")"))
            trees.append(replace(tree, patterns=patterns))
        else:
            trees.append(tree.of_phone(unquote(owner)))
    if not trees:
        raise VoiceclustError("holds no tree", path)
    return trees


def _scan_body(scanner: Scanner, questions: Mapping[str, Question]) -> HtsTree:
    rows: dict[int, tuple[str, str, str]] = {}  # an inner node's question, and its yes and no children
    if scanner.accept(_OPEN):
        while not scanner.accept(_CLOSE):
            row = scanner.expect(_ROW, "a node's number, question and two children")
            number, name, no, yes = row.groups()
            if unquote(name) not in questions:
                raise scanner.error(f"question {unquote(name)!r} is not defined")
            if int(number) in rows:
                raise scanner.error(f"node {number} is listed twice")
            rows[int(number)] = unquote(name), yes, no
        nodes = ["0"]
    else:
        nodes = [quote(scanner.word("the tree's nodes, or its only leaf"))]
    asked: dict[str, int] = {}
    builder, names = TreeBuilder(), []
    for node in nodes:  # the list grows as it is read
        if not _NODE.fullmatch(node):
            builder.leaf()
            names.append(unquote(node))
            continue
        if int(node) not in rows:
            raise scanner.error(f"the tree that ends here lacks node {node}, or reaches it twice")
        name, *children = rows.pop(int(node))
        builder.equals(asked.setdefault(name, len(asked)), YES_NO.index("yes"))
        names.append("")
        nodes.extend(children)
    if rows:
        raise scanner.error(f"the tree that ends here never reaches node {next(iter(rows))}")
    return HtsTree(builder.tree([questions[name] for name in asked]), tuple(names))


def format_trees(trees: Sequence[HtsTree], *, for_engine: bool = False) -> str:
    """A tree file for HHEd or, with `for_engine`, a tree block for hts_engine, which knows no escapes."""
    quoting = quote_for_engine if for_engine else quote
    questions = format_questions(asked_questions(trees), quote_names=False, quoting=quoting)
    blocks = [f"{_header(tree, for_engine)}\n{_format_nodes(tree, quoting)}" for tree in trees]
    return "\n".join([questions, *blocks])


def _header(named: HtsTree, for_engine: bool) -> str:
    if for_engine:
        owner = "{" + ",".join(named.patterns) + "}"
    elif named.phone is not None:
        owner = _escaped(named.phone)
    else:
        patterns = (quote(each) if re.search(r"""[.,()\\"']""", each) else each for each in named.patterns)
        owner = _escaped("{" + ",".join(patterns) + "}")
    if not named.streams:
        return f"{owner}[{named.state}]"
    return f"{owner}[{named.state}].stream[{','.join(map(str, named.streams))}]"


def _escaped(word: str) -> str:
    return re.sub(r"""[\\"']""", r"\\\g<0>", word)


def _format_nodes(named: HtsTree, quoting: Callable[[str], str]) -> str:
    tree = named.tree
    if tree.is_leaf[0]:
        return f"   {quoting(named.names[0])}\n"
    numbers = {node: str(-place) for place, node in enumerate(split_order(tree))}
    lines = ["{"]
    for node, number in numbers.items():
        question = bare_or_quoted(tree.fields[tree.column[node]].name, quoting)
        yes, no = (numbers.get(child) or quoting(named.names[child]) for child in tree.children(node))
        lines.append(f"{number:>4} {question:<45} {no:>15} {yes:>15}")
    return "\n".join([*lines, "}\n"])
