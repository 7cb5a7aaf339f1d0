"""HHEd's edit scripts: the commands of a recipe's clustering and unseen-model steps."""

import re
from dataclasses import dataclass

from voiceclust.formats.files import StrPath, read_text
from voiceclust.formats.htk import NeedsRealHhed
from voiceclust.formats.htk.htk_text import NAME_BEFORE_BRACE, QUOTED, Scanner, unquote
from voiceclust.formats.htk.hts_questions import (
    MAX_QUESTION_FILE_BYTES,
    WrittenQuestion,
    scan_question,
    split_patterns,
)
from voiceclust.formats.hts_trees import parse_numbers

COMMANDS = ("RO", "LS", "TR", "QS", "CQS", "TB", "ST", "LT", "AU", "CO")
_BRACES = re.compile(r"\{([^{}]{1,100000})\}")
_ITEMS = re.compile(r"(?is)(.*)\.state\s*+\[([^\[\]]*+)\](?:\.stream\s*+\[([^\[\]]*+)\])?")
_FILE_ON_THIS_LINE = re.compile(rf"[ \t]+({QUOTED}|(?!//|#)\S+)")


@dataclass(frozen=True)
class Command:
    name: str  # one of COMMANDS
    line: int
    number: float = 0.0  # TB's threshold, RO's least occupancy or TR's level
    text: str = ""  # a file's name or, for TB, the start of the tied states' names
    patterns: tuple[str, ...] = ()  # the patterns of the models that TB ties
    state: int = 0  # the state that TB ties, counting from 2
    streams: tuple[int, ...] = ()  # the streams that TB ties, from 1; none means the whole state
    question: WrittenQuestion | None = None


def has_clustering(path: StrPath) -> bool:
    """Whether a script has a TB command. It may hold any of HHEd's others."""
    text = re.sub(rf"{QUOTED}|//.*", " ", read_text(path, limit=MAX_QUESTION_FILE_BYTES))
    return re.search(r"(?i)(?<!\S)TB\s+[-+.0-9]", text) is not None


def read_script(path: StrPath) -> list[Command]:
    scanner, commands = Scanner(read_text(path, limit=MAX_QUESTION_FILE_BYTES), path), []
    while not scanner.at_end():
        line, word = scanner.line, scanner.word("a command")
        match name := word.upper():
            case "QS" | "CQS":
                commands.append(Command(name, line, question=scan_question(scanner, name)))
            case "TB":
                commands.append(_tree_command(scanner, line))
            case "TR":
                commands.append(Command(name, line, scanner.number("a trace level after TR")))
            case "RO":
                commands.append(Command(name, line, scanner.number("a least occupancy after RO")))
                if _FILE_ON_THIS_LINE.match(scanner.text, scanner.place):
                    commands.append(Command("LS", line, text=scanner.word("a file's name")))
            case "LS" | "ST" | "LT" | "AU" | "CO":
                commands.append(Command(name, line, text=scanner.word(f"a file's name after {name}")))
            case _:
                cause = f"the command {word[:40]} is not supported; these are: {' '.join(COMMANDS)}"
                raise NeedsRealHhed(cause, path, line)
    return commands


def _tree_command(scanner: Scanner, line: int) -> Command:
    threshold = scanner.number("a threshold after TB")
    prefix = unquote(scanner.expect(NAME_BEFORE_BRACE, "a name for the tied states")[0])
    items = _ITEMS.fullmatch(scanner.expect(_BRACES, "a list such as {*.state[2].stream[1]}")[1].strip())
    if not items or ".state[" in items[1].lower() or len(states := parse_numbers(items[2])) != 1:
        cause = f"TB {prefix} must name one state, as in {{*.state[2].stream[1]}}"
        raise NeedsRealHhed(cause, scanner.path, line)
    streams = parse_numbers(items[3] or "")
    patterns = split_patterns(items[1].strip().removeprefix("(").removesuffix(")"))
    if not patterns or (items[3] is not None and not streams):
        raise scanner.error(f"TB {prefix} must name models and streams, as in {{*.state[2].stream[2-4]}}")
    return Command("TB", line, threshold, prefix, patterns, states[0], streams)
