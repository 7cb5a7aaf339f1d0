"""The predicted durations of one utterance, and the forms in which they are written."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import isfinite
from pathlib import Path

import numpy as np

from voiceclust.errors import VoiceclustError
from voiceclust.formats.alignment import Tier
from voiceclust.formats.files import StrPath, atomic_folder, write_text
from voiceclust.formats.labels.htk_labels import format_htk
from voiceclust.formats.labels.praat import format_textgrid
from voiceclust.formats.labels.xlabel import format_xlabel
from voiceclust.formats.protection import FileKind
from voiceclust.speech.phoneset import UNALIGNED
from voiceclust.speech.utterance import Utterance

_TIMING_FILE = FileKind("timing", "an output of `durations predict`")
# Each form, and the extension that its files get.
FORMS = {"table": ".tsv", "textgrid": ".TextGrid", "htk": ".lab", "xlabel": ".lab", "frames": ".txt"}
FRAME_SHIFT = 0.005
_IMPLIED_FORMS = {".textgrid": "textgrid", ".lab": "htk"}
_ESCAPED = str.maketrans({"%": "%25", "/": "%2F", "\\": "%5C"})


@dataclass(frozen=True, eq=False)
class Timing:
    """`seconds` and their standard `deviations` have one entry for each of `phones`."""

    utterance: Utterance
    seconds: np.ndarray
    deviations: np.ndarray

    @property
    def phones(self) -> list[str]:
        return self.utterance.phones.labels

    @property
    def tier(self) -> Tier:
        """The phones from time 0 on, spelt as the labels were. A pause that had no label gets one."""
        spellings = zip(self.utterance.spellings or self.phones, self.phones, strict=True)
        edges = np.append(0, np.cumsum(self.seconds))
        return Tier([spelling or phone for spelling, phone in spellings], edges[:-1], edges[1:])

    def as_utterance(self) -> Utterance:
        """The utterance with these times in place of its own."""
        old, tier = self.utterance, self.tier
        words = old.words
        if words is not None:
            old_edges, edges = np.append(old.phones.starts[0], old.phones.ends), np.append(0, tier.ends)
            words = Tier(words.labels, *np.interp([words.starts, words.ends], old_edges, edges))
        usable = np.array([phone != UNALIGNED for phone in self.phones])
        return replace(old, phones=replace(tier, labels=self.phones), words=words, usable=usable, timed=True)

    def frames(self, shift: float = FRAME_SHIFT) -> np.ndarray:
        """Whole frames of `shift` seconds. Boundaries are rounded, so the counts add up to the whole length."""
        if not (isfinite(shift) and shift >= 1e-6):
            raise VoiceclustError("the frame shift must be a microsecond or more")
        return np.diff(np.rint(np.cumsum(self.seconds) / shift).astype(np.int64), prepend=0)

    def format(self, form: str = "table", *, frame_shift: float = FRAME_SHIFT) -> str:
        if form not in FORMS:
            raise VoiceclustError(f"no format {form!r}; there are {', '.join(FORMS)}")
        tier = self.tier
        if form == "textgrid":
            structure = self.utterance.structure
            has_words = set(structure.words.get("name", [])) - {"0"}
            words = {"words": structure.word_tier(tier)} if has_words else {}
            return format_textgrid({**words, "phones": tier})
        if form == "htk":
            return format_htk(Tier(self.utterance.contexts or tier.labels, tier.starts, tier.ends))
        if form == "xlabel":
            return format_xlabel(tier)
        if form == "frames":
            return "".join(map("{}\t{}\n".format, tier.labels, self.frames(frame_shift).tolist()))
        return "phone\tstart\tend\tduration\tdeviation\n" + "".join(
            f"{label}\t{start:.4f}\t{end:.4f}\t{end - start:.4f}\t{deviation:.4f}\n"
            for (label, start, end), deviation in zip(tier.rows(), self.deviations, strict=True)
        )

    def save(self, path: StrPath, form: str | None = None, *, frame_shift: float = FRAME_SHIFT) -> None:
        """Without `form`, the extension decides."""
        suffix = Path(path).suffix.lower()
        write_text(
            path,
            self.format(form or _IMPLIED_FORMS.get(suffix, "table"), frame_shift=frame_shift),
            _TIMING_FILE,
        )


def save_all(
    timings: Sequence[Timing], folder: StrPath, form: str = "textgrid", *, frame_shift: float = FRAME_SHIFT
) -> None:
    """One file an utterance, named after it."""
    names = (timing.utterance.name.translate(_ESCAPED) for timing in timings)
    with atomic_folder(folder, _TIMING_FILE) as partial:
        for timing, name in zip(timings, names, strict=True):
            write_text(partial / (name + FORMS.get(form, "")), timing.format(form, frame_shift=frame_shift))
