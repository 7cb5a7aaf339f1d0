"""A folder of labelled recordings, read into utterances."""

import os
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from voiceclust.corpus.discovery import discover
from voiceclust.corpus.faults import Fault, quick_checks, raise_all
from voiceclust.corpus.sources import gather
from voiceclust.corpus.utterance_lists import wanted_names
from voiceclust.errors import VoiceclustError
from voiceclust.executor import Executor
from voiceclust.formats.alignment import Alignment, NoLabelsError
from voiceclust.formats.files import StrPath
from voiceclust.formats.labels.any_format import LABEL_SUFFIXES, parse_phone_string, read_labels
from voiceclust.speech.context import standard_features
from voiceclust.speech.phoneset import UNALIGNED, PhoneSet
from voiceclust.speech.phoneset.choice import LEARNED, UNKNOWN, choose_phoneset
from voiceclust.speech.utterance import Interpreter, Utterance

_FILE_NAME = re.compile(r"/|\.[A-Za-z][A-Za-z0-9]+$")
_LONGEST_PHONE_NAMES = 3.5  # letters, on average; words have more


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
    transcripts: list[Path] = field(default_factory=list)  # that were never aligned
    unlabelled: list[Path] = field(default_factory=list)  # recordings
    doubtful_audio: dict[str, list[Path]] = field(default_factory=dict)  # where several are equally likely
    spoken: int = 0  # outputs of `speak` that were found in the folder
    files: list[Path] = field(
        default_factory=list
    )  # the user's own, chosen or not: no output may replace one

    @property
    def feature_names(self) -> list[str]:
        """The features that trees may ask about: standard and own, as the user chose."""
        return standard_features(self.phoneset)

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
        phones = sum(len(utterance.phones) for utterance in self.utterances)
        unusable = phones - sum(int(utterance.usable.sum()) for utterance in self.utterances)
        unaligned = sum(utterance.phones.labels.count(UNALIGNED) for utterance in self.utterances)
        read = {label: self.phoneset.read(label)[0] for label in sorted(self.labels)}
        pauses = [label or '""' for label, phone in read.items() if phone == self.phoneset.pause]
        unknown = sorted(
            {phone for phone in read.values() if not self.phoneset.describes(phone)} - {UNALIGNED}
        )
        left_out = [
            counted(count, what)
            for count, what in (
                (unaligned, "unaligned word"),
                (unusable - unaligned, "empty or ignored phone"),
                (len(self.transcripts), "unaligned transcript"),
                (len(self.unlabelled), "unlabelled recording"),
                (self.spoken, "synthetic utterance"),
            )
            if count
        ]
        formats = f" ({', '.join(sorted(self.formats))})" * bool(self.formats)
        return (
            f"{counted(len(self.utterances), 'utterance')}{formats}, {counted(phones, 'phone')}, "
            f"phone set {self.phoneset.name}"
            + f" (which lacks {' '.join(unknown[:10])}{' ...' * (len(unknown) > 10)})"
            * bool(unknown and self.phoneset.phones)
            + f"; silence is {' '.join(pauses)}" * bool(pauses)
            + "; no label is a known name for silence" * bool(self.labels and not pauses)
            + f"; left out: {', '.join(left_out)}" * bool(left_out)
        )


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def read_corpus(
    folder: StrPath,
    *,
    only: StrPath | Iterable[str] | None = None,
    executor: Executor | None = None,
    tier: str | None = None,
    speaker: str | None = None,
    phoneset: PhoneSet | StrPath | None = None,
    labels: StrPath | None = None,
    audio: StrPath | None = None,
    strict: bool = True,
) -> Corpus:
    """Read a Festvox voice folder, or recordings with label files.

    `only` is names, or a file of them. `tier` is the phone tier's name or number. `speaker` is a folder, a
    name before " - phones", or "all". `phoneset` is a set, its name, its file or "learned". `labels` and
    `audio` say where those are, if not found in `folder`. Without `strict`, label files that cannot be read
    are listed in `faults` instead of raising.
    """
    folder, executor = Path(folder).absolute(), executor or Executor()
    layout = discover(folder, _place(labels, folder), _place(audio, folder))
    if not layout.labels:
        raise VoiceclustError(f"holds no label files ({' '.join(LABEL_SUFFIXES)})", labels or folder)
    names = None if only is None else wanted_names(only)
    found = gather(folder, layout, only=names, tier=tier, speaker=speaker, executor=executor)
    if not (found.alignments or found.faults):
        cause = "holds no labels" if only is None else "holds no labels for the list of utterances"
        if found.transcripts:
            cause += f", only transcripts such as {found.transcripts[0].name}; run a forced aligner first"
        raise VoiceclustError(cause + ", only what `speak` wrote" * bool(found.spoken), folder)
    counts: Counter[str] = Counter()
    for alignment in found.alignments:
        counts.update(alignment.phones.labels)
    chosen = choose_phoneset(counts, layout.phoneset, None if phoneset == LEARNED else phoneset)
    if chosen is UNKNOWN and phoneset is None:
        _refuse_words(counts, folder)
    corpus = Corpus(
        folder,
        chosen,
        list(map(Interpreter(chosen), found.alignments)),
        {name: paths[0] for name, paths in found.audio.items() if len(paths) == 1},
        Counter(alignment.format for alignment in found.alignments),
        counts,
        found.faults,
        found.transcripts,
        found.unlabelled,
        {name: paths for name, paths in found.audio.items() if len(paths) > 1},
        found.spoken,
        [*layout.labels, *layout.audio, *layout.kaldi, *_named_files(layout.phoneset, phoneset, only)],
    )
    if corpus.faults and strict:
        raise_all(corpus.quick_checks()[1] if layout.audio else corpus.faults)
    if phoneset == LEARNED:
        from voiceclust.corpus.learned_classes import with_learned_classes

        return with_learned_classes(corpus, executor=executor, everything=True)
    return corpus


def _place(path: StrPath | None, folder: Path) -> Path | None:
    """A relative path may start from the corpus or from the working folder."""
    return None if path is None else folder / path if (folder / path).exists() else Path(path).absolute()


def _named_files(*options: object) -> list[Path]:
    return [Path(option).absolute() for option in options if isinstance(option, str | os.PathLike)]


def _refuse_words(counts: Counter[str], folder: Path) -> None:
    spoken = Counter({label: n for label, n in counts.items() if UNKNOWN.read(label)[0] == label})
    if sum(len(label) * count for label, count in spoken.items()) > _LONGEST_PHONE_NAMES * spoken.total():
        examples = ", ".join(repr(word) for word, _ in spoken.most_common(5))
        raise VoiceclustError(
            f"its labels look like words, not phones: {examples}; "
            f"if they are the units you want, give --phoneset {LEARNED}",
            folder,
        )


def as_corpus(
    corpus: Corpus | StrPath, only: StrPath | Iterable[str] | None, executor: Executor | None
) -> Corpus:
    """What public functions do with their first argument: a folder is read, and a Corpus is used as it is."""
    if not isinstance(corpus, Corpus):
        return read_corpus(corpus, only=only, executor=executor)
    if only is not None:
        raise VoiceclustError("give `only` to read_corpus, or pass the corpus's folder")
    return corpus


def read_utterance(
    labels: StrPath, phoneset: PhoneSet, *, tier: str | None = None, speaker: str | None = None
) -> Utterance:
    """One utterance to speak or to time: a label file, or phones between spaces with `|` between words.

    The phones may also be saved in a text file.
    """
    # Path refuses a long string, where os.path answers False.
    if isinstance(labels, str) and (not os.path.exists(labels) or os.path.isdir(labels)):  # noqa: PTH110, PTH112
        words = labels.split()
        if any(_FILE_NAME.search(word) and not _is_known(word, phoneset) for word in words):
            cause = "Is a directory" if os.path.isdir(labels) else "No such file or directory"  # noqa: PTH112
            raise VoiceclustError(f"cannot be read: {cause}", labels)
        alignment = _typed_phones(labels, phoneset, f"{labels[:60]!r} is neither a file nor")
    else:
        try:
            alignments = read_labels(labels, tier=tier, speaker=speaker)
        except NoLabelsError as error:
            alignments = [_typed_phones(error.text, phoneset, f"{labels}: holds neither labels nor", labels)]
        if len(alignments) != 1:
            raise VoiceclustError(f"holds {len(alignments)} utterances; give a file with one", labels)
        alignment = alignments[0]
    utterance = Interpreter(phoneset)(alignment)
    if not len(utterance.phones):
        raise VoiceclustError("holds no phones", alignment.path)
    return utterance


def _is_known(label: str, phoneset: PhoneSet) -> bool:
    phone = phoneset.read(label)[0]
    return phone == UNALIGNED or phoneset.describes(phone)


def _typed_phones(text: str, phoneset: PhoneSet, neither: str, file: StrPath = "phones") -> Alignment:
    alignment = parse_phone_string(re.sub(r"(?<!\S)([ˈˌ])\s+", r"\1", text), str(file))
    unknown = [label for label in alignment.phones.labels if not _is_known(label, phoneset)]
    if phoneset.phones and 2 * len(unknown) > len(alignment.phones):
        examples = " ".join([phone for phone in phoneset.phones if phone not in phoneset.silences][:8])
        raise VoiceclustError(
            f"{neither} phones between spaces: the phone set {phoneset.name} has no {unknown[0][:30]!r} "
            f"(it has {examples} ...)"
        )
    return alignment
