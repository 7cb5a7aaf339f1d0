"""A folder of recordings with labels or transcripts, read into utterances."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from voiceclust.corpus.choosing import Choice
from voiceclust.corpus.corpus import Corpus
from voiceclust.corpus.discovery import Listing, discover
from voiceclust.corpus.faults import counted as counted
from voiceclust.corpus.faults import raise_all
from voiceclust.corpus.features.asking import Asking
from voiceclust.corpus.features.user_tables import PhoneClasses, read_utterance_features, with_phone_classes
from voiceclust.corpus.labelled import LabelFiles, Labels, read_label_files
from voiceclust.corpus.learned_classes import with_learned_classes
from voiceclust.errors import VoiceclustError
from voiceclust.executor import Executor
from voiceclust.formats.alignment import Alignment, NoLabelsError
from voiceclust.formats.files import StrPath
from voiceclust.formats.labels.any_format import LABEL_SUFFIXES, parse_phone_string, read_labels
from voiceclust.speech.phoneset import UNALIGNED, PhoneSet
from voiceclust.speech.phoneset.choice import LEARNED, UNKNOWN, choose_phoneset
from voiceclust.speech.utterance import Interpreter, Utterance

_FILE_NAME = re.compile(r"/|\.[A-Za-z][A-Za-z0-9]+$")
_LONGEST_PHONE_NAMES = 3.5  # letters, on average; words have more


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
    utterance_features: StrPath | None = None,
    features: Mapping[str, Any] | None = None,
    ask: str | Iterable[str] | None = None,
    ignore: str | Iterable[str] | None = None,
    phone_classes: PhoneClasses | StrPath | None = None,
) -> Corpus:
    """Read a folder of recordings with their label files.

    Args:
        folder: the corpus, in any of the usual layouts.
        only: the utterances to read, as names or a file of them.
        executor: where the work runs.
        tier: the name or number of the TextGrid tier with the phones.
        speaker: a folder, a name that the files give, or "all".
        phoneset: a set, its name, its file or "learned".
        labels: the folder or file of labels, if they are not found in `folder`.
        audio: the folder of recordings, likewise.
        strict: without it, label files that cannot be read are listed in `faults` instead of raising.
        utterance_features: a table with a row an utterance and a column a feature.
        features: more features of your own, as `Corpus.with_features` takes them.
        ask: the standard features that trees may ask about, as names or patterns with `*`.
        ignore: features that they may not ask about.
        phone_classes: each class's phones by its name, or a file of them. Trees ask about `ph_NAME`.
    """
    folder, executor = Path(folder).absolute(), executor or Executor()
    listing = discover(folder, _place(labels, folder), _place(audio, folder))
    choice = Choice.of(folder, speaker, only)
    label_files = read_label_files(listing, choice, tier, executor)
    found = label_files.settled(choice)
    _require_labels(found, label_files, listing, choice)
    corpus = _interpreted(found, folder, listing.phoneset, phoneset)
    named_files = _named_files(listing.phoneset, phoneset, only, utterance_features, phone_classes)
    corpus = replace(corpus, files=[*_own_files(listing, found), *named_files], asking=Asking.of(ask, ignore))
    if corpus.faults and strict:
        raise_all(corpus.quick_checks()[1] if listing.audio else corpus.faults)
    # The user's classes come on top of learned ones, which would otherwise replace them later.
    if phoneset == LEARNED or phone_classes is not None:
        corpus = with_learned_classes(corpus, executor=executor, everything=phoneset == LEARNED)
    if phone_classes is not None:
        spoken = {phone for one in corpus.utterances for phone in one.phones.labels}
        corpus = replace(corpus, phoneset=with_phone_classes(corpus.phoneset, phone_classes, spoken))
    if (table := _place(utterance_features, folder)) is not None:
        corpus = corpus.with_features(read_utterance_features(table, [one.name for one in corpus.utterances]))
    return corpus.with_features(features or {})


def _require_labels(found: Labels, label_files: LabelFiles, listing: Listing, choice: Choice) -> None:
    if found.alignments or (found.faults and label_files.has_any):
        return
    if not label_files.has_any:
        raise VoiceclustError(f"holds no label files ({' '.join(LABEL_SUFFIXES)})", choice.corpus)
    cause = "holds no labels" if choice.only is None else "holds no labels for the list of utterances"
    if found.transcripts:
        cause += f", only transcripts such as {found.transcripts[0].name}, whose recordings were not found"
    if found.generated:
        cause += ", only what voiceclust wrote"
    raise VoiceclustError(cause, choice.corpus)


def _interpreted(
    found: Labels, folder: Path, phoneset_file: Path | None, wanted: PhoneSet | StrPath | None
) -> Corpus:
    """The alignments as utterances, in the terms of the phone set that describes them."""
    counts: Counter[str] = Counter()
    for alignment in found.alignments:
        counts.update(alignment.phones.labels)
    phoneset = choose_phoneset(counts, phoneset_file, None if wanted == LEARNED else wanted)
    if phoneset.name == UNKNOWN.name and wanted is None:
        _refuse_words(counts, folder)
    return Corpus(
        folder,
        phoneset,
        utterances=list(map(Interpreter(phoneset), found.alignments)),
        audio={name: paths[0] for name, paths in found.recordings.items() if len(paths) == 1},
        doubtful_audio={name: list(paths) for name, paths in found.recordings.items() if len(paths) > 1},
        formats=Counter(alignment.format for alignment in found.alignments),
        labels=counts,
        faults=found.faults,
        left_out=found.left_out,
        transcripts=found.transcripts,
        unlabelled=found.unlabelled,
        generated=found.generated,
    )


def _own_files(listing: Listing, found: Labels) -> list[Path]:
    """What the corpus consists of, or might with other options."""
    lists = ("text", "segments", "wav.scp", "utt2spk", "txt.done.data", "metadata.csv")
    texts = [path for path in listing.texts if path.name in lists]
    read = {alignment.path for alignment in found.alignments} | set(found.transcripts)
    return list(dict.fromkeys([*listing.labels, *listing.audio, *texts, *sorted(read)]))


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
