"""The .htsvoice files of hts_engine, Flite+hts_engine, Open JTalk and Festival."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache

import numpy as np

from voiceclust.errors import VoiceclustError, counted
from voiceclust.formats.files import StrPath, atomic_output, read_bytes
from voiceclust.formats.htk.hts_patterns import Matcher
from voiceclust.formats.htk.hts_questions import Question
from voiceclust.formats.hts_trees import HtsTree, asked_questions, format_trees, parse_trees
from voiceclust.formats.protection import FileKind
from voiceclust.trees.routing import route
from voiceclust.trees.search.yes_no import YesNoTable

HTS_VOICE_FILE = FileKind("htsvoice", "an HTS voice")
MAX_VOICE_BYTES = 1 << 30
FULL_SCALE = 32768  # a voice's filter gives 16-bit samples
_KEEP_BYTES = "surrogateescape"
_LAYOUT_KEYS = ("SAMPLING_FREQUENCY", "FRAME_PERIOD", "NUM_STATES", "NUM_STREAMS", "STREAM_TYPE")
_QUOTED_OR_BARE = re.compile(r""""(.[^"]*)"|'(.[^']*)'|([^\s,]+)""")
_APPENDIX = "voiceclust's own data, in bytes "  # it goes in COMMENT, since engines warn of unknown keys


@dataclass(frozen=True, eq=False)
class TiedModel:
    """For each tree in `tree_text`, its distributions: rows of means, variances and any voiced share."""

    pdfs: Sequence[np.ndarray]
    tree_text: str

    def __repr__(self) -> str:
        return f"<TiedModel: {counted(len(self.pdfs), 'tree')}, {counted(sum(map(len, self.pdfs)), 'state')}>"

    @classmethod
    def of(cls, pdfs: Sequence[np.ndarray], trees: Sequence[HtsTree]) -> "TiedModel":
        """A leaf's name must end in the number of its distribution, counted from 1."""
        text = format_trees(trees, for_engine=True)
        return cls([rows.astype(np.float32) for rows in pdfs], text)

    @cached_property
    def trees(self) -> list[HtsTree]:
        """A leaf's value is its distribution; inner nodes hold NaN."""
        trees = _parsed(self.tree_text)
        if len(trees) != len(self.pdfs):
            raise VoiceclustError(f"it has {len(trees)} trees, not {len(self.pdfs)}")
        return [_with_values(tree, pdfs) for tree, pdfs in zip(trees, self.pdfs, strict=True)]

    @cached_property
    def _questions(self) -> list[Question]:
        return asked_questions(self.trees)

    @cached_property
    def _matcher(self) -> Matcher:
        return Matcher([question.patterns for question in self._questions])

    def lookup(self, labels: Sequence[str]) -> np.ndarray:
        """The distributions that hts_engine would use: (labels, trees, values)."""
        answers = YesNoTable(self._questions, self._matcher.bits(labels), len(labels))
        return np.stack([named.tree.value[route(named.tree, answers)] for named in self.trees], axis=1)


@lru_cache(maxsize=3)  # a model that gets other pdfs keeps its text
def _parsed(tree_text: str) -> list[HtsTree]:
    text = tree_text.encode(errors=_KEEP_BYTES).decode(errors="replace")
    return parse_trees(text, "its trees", for_engine=True)


def _with_values(named: HtsTree, pdfs: np.ndarray) -> HtsTree:
    value = np.full((len(named.tree), pdfs.shape[1]), np.nan, np.float32)
    for leaf in np.flatnonzero(named.tree.is_leaf):
        digits = named.names[leaf][len(named.names[leaf].rstrip("0123456789")) :]
        if not 0 < int(digits[-18:] or 0) <= len(pdfs):
            raise VoiceclustError(f"leaf {named.names[leaf]!r} names none of its {len(pdfs)} distributions")
        value[leaf] = pdfs[int(digits[-18:]) - 1]
    return replace(named, tree=replace(named.tree, value=value))


@dataclass(frozen=True, eq=False)
class VoiceStream:
    name: str  # MCP, LF0 or LPF
    vector_length: int  # without deltas
    multi_space: bool
    windows: Sequence[Sequence[float]]
    model: TiedModel
    global_variance: TiedModel | None = None
    option: str = ""


@dataclass(frozen=True, eq=False)
class HtsVoice:
    """`settings` are the other keys of the file's [GLOBAL] section, such as GV_OFF_CONTEXT.

    `appendix` is bytes after the last block, which no engine reads.
    """

    rate: int
    frame_period: int  # in samples
    duration: TiedModel
    streams: Sequence[VoiceStream]
    settings: dict[str, str] = field(default_factory=dict)
    appendix: bytes = b""

    def __repr__(self) -> str:
        streams = ", ".join(stream.name for stream in self.streams)
        return f"<HtsVoice: {self.rate:,} Hz, {counted(self.states, 'state')} a phone, streams {streams}>"

    @property
    def silence_patterns(self) -> list[str]:
        """The patterns of the labels that global variance leaves alone."""
        words = _QUOTED_OR_BARE.findall(self.settings.get("GV_OFF_CONTEXT", ""))
        return ["".join(spellings) for spellings in words]

    @property
    def states(self) -> int:
        return self.duration.pdfs[0].shape[1] // 2

    def models(self) -> dict[str, TiedModel]:
        """Every model by name: DURATION, then the streams, then their global variances, such as GV[MCP]."""
        variances = {f"GV[{s.name}]": s.global_variance for s in self.streams if s.global_variance}
        return {"DURATION": self.duration, **{s.name: s.model for s in self.streams}, **variances}


def read_htsvoice(path: StrPath) -> HtsVoice:
    """Read a voice for hts_engine that any tool made. Writing it again changes no byte.

    Args:
        path: The .htsvoice file.

    Returns:
        The voice, with its sampling `rate`, its `duration` model and its `streams`.

    Example:
        >>> _ = voiceclust.tie("data/demo", "demo.htsvoice", only=["demo_001", "demo_002"], leaves=5)
        >>> [stream.name for stream in voiceclust.read_htsvoice("demo.htsvoice").streams]
        ['MCP', 'LF0', 'LPF']
    """
    content = read_bytes(path, limit=MAX_VOICE_BYTES)
    if not content.startswith(b"[GLOBAL]"):
        raise VoiceclustError("is not an .htsvoice: it does not start with [GLOBAL]", path)
    if not (mark := re.search(rb"\n\[DATA\]\r?\n", content)):
        raise VoiceclustError("is cut short: it has no [DATA] section", path)
    try:
        return _Reader(content[: mark.start()].decode(errors=_KEEP_BYTES), content[mark.end() :]).voice()
    except VoiceclustError as error:
        raise VoiceclustError(str(error), path) from None


class _Reader:
    def __init__(self, header: str, data: bytes):
        lines = [line.removesuffix("\r") for line in header.split("\n")]
        self._keys = dict(line.partition(":")[::2] for line in lines if ":" in line)
        self._data, self._unread = data, len(data)

    def _text(self, key: str) -> str:
        if key not in self._keys:
            raise VoiceclustError(f"has no {key}")
        return self._keys[key]

    def _number(self, key: str, least: int = 1) -> int:
        if not re.fullmatch(r"[0-9]{1,7}(\.0*)?", text := self._text(key).strip()) or float(text) < least:
            raise VoiceclustError(f"{key} must be a whole number of at least {least}, not {text!r}")
        return int(float(text))

    def _blocks(self, key: str) -> list[bytes]:
        blocks = []
        for place in self._text(key).split(","):
            if not (span := re.fullmatch(r"([0-9]{1,12})-([0-9]{1,12})", place.strip())):
                raise VoiceclustError(f"{key} must be ranges of bytes, not {place!r}")
            if int(span[2]) >= len(self._data):
                raise VoiceclustError(f"is cut short: {key} ends at byte {span[2]} of {len(self._data)}")
            blocks.append(self._data[int(span[1]) : int(span[2]) + 1])
            self._unread -= len(blocks[-1])
            if self._unread < -8 * len(self._data):
                raise VoiceclustError(f"its blocks overlap, {key} among them")
        return blocks

    def _model(self, key: str, trees: int, width: int) -> TiedModel:
        pdf_key, tree_key = key.replace("{}", "PDF", 1), key.replace("{}", "TREE", 1)
        block = self._blocks(pdf_key)[0]
        counts = np.frombuffer(block, "<i4", min(trees, len(block) // 4)).tolist()
        if len(block) != 4 * (trees + sum(counts) * width) or min(counts) < 1:
            cause = f"{pdf_key} does not hold {trees} lists of distributions of {width} numbers"
            raise VoiceclustError(cause)
        rows = np.frombuffer(block, "<f4", offset=4 * trees).reshape(-1, width)
        text = self._blocks(tree_key)[0].decode(errors=_KEEP_BYTES)
        model = TiedModel(np.split(rows, np.cumsum(counts)[:-1]), text)
        try:
            _ = model.trees
        except VoiceclustError as error:
            raise VoiceclustError(f"{tree_key}: {error}") from None
        return model

    def _stream(self, name: str, states: int) -> VoiceStream:
        length, is_msd = self._number(f"VECTOR_LENGTH[{name}]"), self._number(f"IS_MSD[{name}]", 0) > 0
        blocks = self._blocks(f"STREAM_WIN[{name}]")
        try:
            windows = [[float(word) for word in text.split()[1:]] for text in blocks]
        except ValueError:
            raise VoiceclustError(f"STREAM_WIN[{name}] must hold numbers") from None
        if len(windows) != self._number(f"NUM_WINDOWS[{name}]"):
            raise VoiceclustError(f"NUM_WINDOWS[{name}] does not count its {len(windows)} windows")
        model = self._model(f"STREAM_{{}}[{name}]", states, 2 * length * len(windows) + is_msd)
        has_variance = self._number(f"USE_GV[{name}]", 0)
        variance = self._model(f"GV_{{}}[{name}]", 1, 2 * length) if has_variance else None
        option = self._keys.get(f"OPTION[{name}]", "")
        return VoiceStream(name, length, is_msd, windows, model, variance, option)

    def voice(self) -> HtsVoice:
        states, names = self._number("NUM_STATES"), self._text("STREAM_TYPE").strip().split(",")
        if len(names) != self._number("NUM_STREAMS"):
            raise VoiceclustError(f"NUM_STREAMS does not count the {len(names)} streams of STREAM_TYPE")
        settings = {
            key: value
            for key, value in self._keys.items()
            if key not in _LAYOUT_KEYS and "[" not in key and not key.startswith("DURATION_")
        }
        appendix = b""
        if settings.get("COMMENT", "").startswith(_APPENDIX):
            self._keys["COMMENT"], settings["COMMENT"] = settings["COMMENT"].removeprefix(_APPENDIX), ""
            appendix = self._blocks("COMMENT")[0]
        return HtsVoice(
            self._number("SAMPLING_FREQUENCY"),
            self._number("FRAME_PERIOD"),
            self._model("DURATION_{}", 1, 2 * states),
            [self._stream(name, states) for name in names],
            settings,
            appendix,
        )


def write_htsvoice(path: StrPath, voice: HtsVoice) -> None:
    """Write a voice atomically."""
    size, positions, blocks = 0, [], _data_blocks(voice)
    for key, parts in blocks.items():
        spans = []
        for part in parts:
            spans.append(f"{size}-{size + len(part) - 1}")
            size += len(part)
        positions.append(f"{key}:{','.join(spans)}")
    streams = voice.streams
    layout = (voice.rate, voice.frame_period, voice.states, len(streams), ",".join(s.name for s in streams))
    general = {"HTS_VOICE_VERSION": "1.0", **dict(zip(_LAYOUT_KEYS, layout, strict=True)), **voice.settings}
    if voice.appendix:
        general["COMMENT"] = f"{_APPENDIX}{size}-{size + len(voice.appendix) - 1}"
    lines = ["[GLOBAL]", *(f"{key}:{value}" for key, value in general.items()), "[STREAM]"]
    lines += [f"VECTOR_LENGTH[{s.name}]:{s.vector_length}" for s in streams]
    lines += [f"IS_MSD[{s.name}]:{s.multi_space:d}" for s in streams]
    lines += [f"NUM_WINDOWS[{s.name}]:{len(s.windows)}" for s in streams]
    lines += [f"USE_GV[{s.name}]:{s.global_variance is not None:d}" for s in streams]
    lines += [f"OPTION[{s.name}]:{s.option}" for s in streams]
    with atomic_output(path, HTS_VOICE_FILE) as stream:
        stream.write("\n".join([*lines, "[POSITION]", *positions, "[DATA]\n"]).encode(errors=_KEEP_BYTES))
        stream.writelines(part for parts in blocks.values() for part in parts)
        stream.write(voice.appendix)


def _data_blocks(voice: HtsVoice) -> dict[str, list[bytes]]:
    """The parts of [DATA] in HTS's order, under their keys in [POSITION]."""

    def model_blocks(key: str, models: dict[str, TiedModel]) -> dict[str, list[bytes]]:
        pdfs = {f"{key}_PDF{name}": [_pack(model.pdfs)] for name, model in models.items()}
        texts = {f"{key}_TREE{name}": [m.tree_text.encode(errors=_KEEP_BYTES)] for name, m in models.items()}
        return pdfs | texts

    streams = voice.streams
    blocks = model_blocks("DURATION", {"": voice.duration})
    blocks |= {f"STREAM_WIN[{s.name}]": [_window(window) for window in s.windows] for s in streams}
    blocks |= model_blocks("STREAM", {f"[{s.name}]": s.model for s in streams})
    blocks |= model_blocks("GV", {f"[{s.name}]": s.global_variance for s in streams if s.global_variance})
    return blocks


def _pack(pdfs: Sequence[np.ndarray]) -> bytes:
    return np.array([len(rows) for rows in pdfs], "<i4").tobytes() + np.vstack(pdfs).astype("<f4").tobytes()


def _window(coefficients: Sequence[float]) -> bytes:
    return f"{len(coefficients)} {' '.join(str(float(number)) for number in coefficients)}\n".encode()
