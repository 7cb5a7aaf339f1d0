"""A corpus that has been read: its utterances, their recordings, and what was left out."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from voiceclust.corpus.faults import Fault, by_kind, counted, quick_checks, raise_all, some_of
from voiceclust.corpus.features.asking import Asking
from voiceclust.corpus.features.user_values import with_own_features
from voiceclust.formats.alignment import Alignment
from voiceclust.speech.context import available_features
from voiceclust.speech.phoneset import UNALIGNED, PhoneSet
from voiceclust.speech.utterance import Utterance

_NAMES_SHOWN = 10


@dataclass(frozen=True, eq=False)
class Corpus:
    """Utterances in order of name. `audio` has the recordings that were found, by utterance name."""

    folder: Path
    phoneset: PhoneSet
    utterances: list[Utterance]
    audio: dict[str, Path]
    formats: Counter[str] = field(default_factory=Counter)  # utterances in each label format
    labels: Counter[str] = field(default_factory=Counter)  # as the files spell them
    faults: list[Fault] = field(default_factory=list)  # in label files; none, unless read with strict=False
    left_out: list[Fault] = field(default_factory=list)  # utterances that could not be aligned
    transcripts: list[Path] = field(default_factory=list)  # that were never aligned
    unlabelled: list[Path] = field(default_factory=list)  # recordings
    doubtful_audio: dict[str, list[Path]] = field(default_factory=dict)  # where several are equally likely
    generated: int = 0  # label files in the folder that voiceclust wrote
    files: list[Path] = field(
        default_factory=list
    )  # the user's own, chosen or not: no output may replace one
    alignments: list[Alignment] = field(default_factory=list)  # with their words, if aligned here
    asking: Asking = field(default_factory=Asking)

    @property
    def feature_names(self) -> list[str]:
        """The features that trees may ask about: standard and own, as the user chose."""
        return self.asking.among(available_features(self.utterances, self.phoneset), self.phoneset)

    def with_features(self, features: Mapping[str, Any]) -> "Corpus":
        """The corpus with features of your own.

        Args:
            features: for each name, a function of an utterance, a mapping from utterances' names, or a column
                with a value for each row of `voiceclust.features`. An utterance may have one value, or a
                list with a value for each phone. A value is text, a number, or None for unknown.
        """
        return replace(self, utterances=with_own_features(self.utterances, features))

    def quick_checks(self) -> tuple[dict[str, tuple[float, int]], list[Fault]]:
        """The seconds and rate of each readable recording, by name, and every fault that stops a build."""
        lengths, faults = quick_checks(self.utterances, self.phoneset, self.audio, self.doubtful_audio)
        return lengths, self.faults + faults

    def require_audio(self) -> list[tuple[float, int]]:
        """Each recording's seconds and rate, after the quick checks. Reports all their faults at once."""
        lengths, faults = self.quick_checks()
        raise_all(faults)
        return [lengths[utterance.name] for utterance in self.utterances]

    def summary(self) -> str:
        """What was recognised, and what was left out."""
        clauses = [self._size(), *self._silence()]
        if left_out := self._counts_left_out():
            clauses.append(f"left out: {', '.join(left_out)}")
        lines = ["; ".join(clauses)]
        for kind, faults in by_kind(self.left_out).items():
            names = [fault.utterance or fault.message for fault in faults]
            lines.append(
                f"left out {counted(len(names), 'utterance')} ({kind}): {some_of(names, _NAMES_SHOWN)}"
            )
        return "\n".join(lines)

    def _size(self) -> str:
        text = counted(len(self.utterances), "utterance")
        if self.formats:
            text += f" ({', '.join(sorted(self.formats))})"
        phones = sum(len(utterance.phones) for utterance in self.utterances)
        text += f", {counted(phones, 'phone')}, phone set {self.phoneset.name}"
        found = {self.phoneset.read(label)[0] for label in self.labels} - {UNALIGNED}
        unknown = sorted(phone for phone in found if not self.phoneset.describes(phone))
        if unknown and self.phoneset.phones:
            text += f" (which lacks {some_of(unknown, _NAMES_SHOWN, ' ')})"
        return text

    def _silence(self) -> list[str]:
        if not self.labels or self.alignments:
            return []
        pauses = [
            label for label in sorted(self.labels) if self.phoneset.read(label)[0] == self.phoneset.pause
        ]
        if not pauses:
            return ["no label is a known name for silence"]
        return ["silence is " + " ".join(label or '""' for label in pauses)]

    def _counts_left_out(self) -> list[str]:
        unusable = sum(len(one.phones) - int(one.usable.sum()) for one in self.utterances)
        unaligned = sum(one.phones.labels.count(UNALIGNED) for one in self.utterances)
        counts = {
            "unaligned word": unaligned,
            "empty or ignored phone": unusable - unaligned,
            "unaligned transcript": len(self.transcripts),
            "unlabelled recording": len(self.unlabelled),
            "synthetic utterance": self.generated,
        }
        return [counted(count, noun) for noun, count in counts.items() if count]
