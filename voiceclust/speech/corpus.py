"""A folder of labelled recordings, read into utterances."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from voiceclust.errors import VoiceclustError
from voiceclust.executor import Executor, batches
from voiceclust.formats.alignment import Alignment
from voiceclust.formats.audio import audio_length
from voiceclust.formats.files import StrPath, read_text
from voiceclust.formats.labels import parse_phone_string, read_labels
from voiceclust.speech.discovery import discover
from voiceclust.speech.phoneset import PhoneSet
from voiceclust.speech.phoneset_choice import choose_phoneset
from voiceclust.speech.utterance import Interpreter, Utterance


@dataclass(frozen=True, eq=False)
class Corpus:
    """Utterances in order of name. `audio` has the recordings that were found, by utterance name."""

    folder: Path
    phoneset: PhoneSet
    utterances: list[Utterance]
    audio: dict[str, Path]

    def require_audio(self) -> list[tuple[float, int]]:
        """Each recording's seconds and rate. Reports every missing or unreadable one at once."""
        lengths, faults = [], []
        for utterance in self.utterances:
            try:
                if utterance.name not in self.audio:
                    raise VoiceclustError(
                        f"has no recording: no {utterance.name}.wav or .flac", utterance.path
                    )
                lengths.append(audio_length(self.audio[utterance.name]))
            except VoiceclustError as error:
                faults.append(str(error))
        _raise_all(faults)
        return lengths

    def summary(self) -> str:
        phones = sum(len(utterance.phones) for utterance in self.utterances)
        left_out = phones - sum(int(utterance.usable.sum()) for utterance in self.utterances)
        return (
            f"{len(self.utterances):,} utterances, {phones:,} phones, phone set {self.phoneset.name}"
            + f"; {left_out:,} unaligned or empty phones left out" * bool(left_out)
        )


def read_corpus(
    folder: StrPath, *, only: StrPath | Iterable[str] | None = None, executor: Executor | None = None
) -> Corpus:
    """Read a Festvox voice folder, or recordings with label files. `only` is names, or a file of them."""
    folder = Path(folder).absolute()
    layout = discover(folder)
    names = sorted(layout.labels if only is None else _names(only))
    _raise_all([f"{folder}: has no labels for {name!r}" for name in names if name not in layout.labels])
    if not names:
        raise VoiceclustError("holds no label files", folder)
    tasks = batches([layout.labels[name] for name in names], 128)
    read = [item for items in (executor or Executor()).map(_read, tasks, label="labels") for item in items]
    _raise_all([item for item in read if isinstance(item, str)])
    alignments = [item for item in read if isinstance(item, Alignment)]
    labels = Counter(label for alignment in alignments for label in alignment.phones.labels)
    phoneset = choose_phoneset(labels, layout.phoneset)
    return Corpus(folder, phoneset, list(map(Interpreter(phoneset), alignments)), layout.audio)


def as_corpus(
    corpus: Corpus | StrPath, only: StrPath | Iterable[str] | None, executor: Executor | None
) -> Corpus:
    """What public functions do with their first argument: a folder is read, and a Corpus is used as it is."""
    if not isinstance(corpus, Corpus):
        return read_corpus(corpus, only=only, executor=executor)
    if only is not None:
        raise VoiceclustError("give `only` to read_corpus, or pass the corpus's folder")
    return corpus


def read_utterance(labels: StrPath, phoneset: PhoneSet) -> Utterance:
    """One utterance to speak or to time: a label file, or phones between spaces with `|` between words."""
    import os

    if isinstance(labels, str) and not os.path.exists(labels):  # noqa: PTH110 (Path refuses a long string)
        if labels.lower().endswith((".textgrid", ".utt", ".lab")):
            raise VoiceclustError("cannot be read: No such file or directory", labels)
        alignment = parse_phone_string(labels)
    else:
        alignment = read_labels(labels)[0]
    utterance = Interpreter(phoneset)(alignment)
    if not len(utterance.phones):
        raise VoiceclustError("holds no phones", alignment.path)
    return utterance


def _names(only: StrPath | Iterable[str]) -> set[str]:
    if not isinstance(only, str) and isinstance(only, Iterable):
        return set(only)
    lines = [line.strip() for line in read_text(only).split("\n")]
    return {line[1:].split()[0] if line.startswith("(") else line for line in lines if line}


def _read(paths: Sequence[Path]) -> list[Alignment | str]:
    read: list[Alignment | str] = []
    for path in paths:
        try:
            read.extend(read_labels(path))
        except VoiceclustError as error:
            read.append(str(error))
    return read


def _raise_all(faults: list[str]) -> None:
    if faults:
        raise VoiceclustError("\n".join(faults[:20]) + f"\nand {len(faults) - 20} more" * (len(faults) > 20))
