"""A folder of recordings with labels or transcripts, read into utterances."""

import os
import re
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Unpack

from voiceclust.corpus.choosing import EVERYONE, Choice
from voiceclust.corpus.corpus import Corpus
from voiceclust.corpus.discovery import discover, utterance_name
from voiceclust.corpus.faults import raise_all
from voiceclust.corpus.features.asking import Asking
from voiceclust.corpus.features.user_tables import read_utterance_features, with_phone_classes
from voiceclust.corpus.layouts.generated import without_generated
from voiceclust.corpus.learned_classes import with_learned_classes
from voiceclust.corpus.loading import Loader
from voiceclust.corpus.options import CorpusOptions
from voiceclust.errors import VoiceclustError, suggestion
from voiceclust.executor import Executor
from voiceclust.formats.alignment import Alignment, NoLabelsError
from voiceclust.formats.files import StrPath
from voiceclust.formats.labels.any_format import read_labels
from voiceclust.formats.labels.typed_phones import parse_phone_string
from voiceclust.signal.survey import SoundOptions
from voiceclust.speech.phoneset import UNALIGNED, PhoneSet
from voiceclust.speech.phoneset.choice import LEARNED
from voiceclust.speech.utterance import Utterance, UtteranceBuilder

_FILE_NAME = re.compile(r"/|\.[A-Za-z][A-Za-z0-9]+$")


def read_corpus(folder: StrPath, *, strict: bool = True, **corpus_options: Unpack[CorpusOptions]) -> Corpus:
    """Read a folder of recordings with their labels or, if it has none, align them with their transcripts.

    Args:
        folder: the corpus, in any of the usual layouts.
        corpus_options: the keywords below, which every function that reads a corpus takes too.
        only: the utterances to read, as names or a file of them.
        workers: the number of local processes; by default one a core.
        scheduler: the address of a Dask cluster to use in their place.
        executor: an `Executor`, in place of those two.
        tier: the name or number of the TextGrid tier with the phones.
        speaker: a folder, a name that the files give, or "all".
        phoneset: a set, its name, its file or "learned".
        labels: the folder or file of labels, if they are not found in `folder`.
        audio: the folder of recordings, likewise.
        strict: without it, label files that cannot be read are listed in `faults` instead of raising.
        transcripts: the file or folder of transcripts, if they are not found in `folder`.
        language: espeak-ng's code for the language of the text, such as "es".
        lexicon: a pronouncing dictionary. With neither this nor `language`, letters are the phones.
        front_end: a model's own, to read the transcripts in place of `language` and `lexicon`.
        align: align afresh even if there are labels. Without transcripts, their words are the text.
        utterance_features: a table with a row an utterance and a column a feature.
        features: more features of your own, as `Corpus.with_features` takes them.
        ask: the standard features that trees may ask about, as names or patterns with `*`.
        ignore: features that they may not ask about.
        phone_classes: each class's phones by its name, or a file of them. Trees ask about `ph_NAME`.
        pitch_range: the lowest and highest F0 to look for, in Hz, in place of what the recordings show.
        bandwidth: the frequency in Hz above which the recordings hold nothing, likewise.
        keep_levels: leave each recording at its own level, even if that is far from the others'.
        keep_language: use `language` even if another one fits the recordings clearly better.
    """
    folder, executor = Path(folder).absolute(), executor_of(corpus_options)
    only, phoneset, phone_classes = (
        corpus_options.get("only"),
        corpus_options.get("phoneset"),
        corpus_options.get("phone_classes"),
    )
    utterance_features = corpus_options.get("utterance_features")
    sound = SoundOptions(
        corpus_options.get("pitch_range"),
        corpus_options.get("bandwidth"),
        keep_levels=corpus_options.get("keep_levels", False),
    )
    listing = discover(
        folder,
        *(
            _place(path, folder)
            for path in (
                corpus_options.get("labels"),
                corpus_options.get("audio"),
                corpus_options.get("transcripts"),
            )
        ),
    )
    listing = without_generated(listing, folder)
    lexicon = _place(corpus_options.get("lexicon"), folder)
    if lexicon is not None and not lexicon.is_file():
        raise VoiceclustError("no such file", lexicon)
    loader = Loader(
        listing,
        Choice.of(folder, corpus_options.get("speaker"), only),
        executor,
        tier=corpus_options.get("tier"),
        phoneset=phoneset,
        language=corpus_options.get("language"),
        lexicon=lexicon,
        front_end=corpus_options.get("front_end"),
        sound=sound,
        keep_language=corpus_options.get("keep_language", False),
    )
    corpus = loader.load(align=corpus_options.get("align", False))
    named_files = _named_files(folder, phoneset, only, lexicon, utterance_features, phone_classes)
    corpus = replace(
        corpus,
        files=corpus.files + named_files,
        asking=Asking.of(corpus_options.get("ask"), corpus_options.get("ignore")),
        mixes_speakers=corpus_options.get("speaker") == EVERYONE,
    )
    if corpus.faults and strict:
        raise_all(corpus.quick_checks()[1] if listing.audio else corpus.faults)
    # The user's classes come on top of learned ones, which would otherwise replace them later.
    if phoneset == LEARNED or phone_classes is not None:
        corpus = with_learned_classes(corpus, executor=executor, everything=phoneset == LEARNED)
    if phone_classes is not None:
        classes = phone_classes if isinstance(phone_classes, Mapping) else _found(phone_classes, folder)
        spoken = {phone for one in corpus.utterances for phone in one.phones.labels}
        corpus = replace(corpus, phoneset=with_phone_classes(corpus.phoneset, classes, spoken))
    if (table := _place(utterance_features, folder)) is not None:
        others = {utterance_name(path.stem) for path in [*corpus.files, *listing.audio]}
        others |= {fault.utterance or "" for fault in corpus.left_out}
        names = [one.name for one in corpus.utterances]
        corpus = corpus.with_features(read_utterance_features(table, names, others))
    return corpus.with_features(corpus_options.get("features") or {})


def _place(path: StrPath | None, folder: Path) -> Path | None:
    return None if path is None else _found(path, folder)


def _found(path: StrPath, folder: Path) -> Path:
    """A relative path may start from the corpus or from the working folder."""
    return folder / path if (folder / path).exists() else Path(path).absolute()


def _named_files(folder: Path, *options: object) -> list[Path]:
    paths = [Path(option) for option in options if isinstance(option, str | os.PathLike)]
    return [place for path in paths for place in (path.absolute(), folder / path) if place.is_file()]


def as_corpus(corpus: Corpus | StrPath, options: CorpusOptions, **defaults: Any) -> tuple[Corpus, Executor]:
    """What every public function does with its corpus and its `**corpus_options`.

    A folder is read, with `defaults` for the options that the caller left out. A `Corpus` is used as it is.
    """
    executor = executor_of(options)
    given: dict[str, Any] = {
        name: value for name, value in options.items() if value is not None and value is not False
    }
    if not isinstance(corpus, Corpus):
        return read_corpus(corpus, **defaults | given), executor
    for name in given.keys() - {"executor", "workers", "scheduler"}:
        raise VoiceclustError(f"give `{name}` to read_corpus, or pass the corpus's folder")
    return corpus, executor


def executor_of(options: CorpusOptions) -> Executor:
    """Where the work runs. A keyword that is no option is refused here, as Python itself would refuse it."""
    for name in options.keys() - CorpusOptions.__optional_keys__:
        raise TypeError(
            f"unexpected keyword argument {name!r}{suggestion(name, CorpusOptions.__optional_keys__)}"
        )
    workers, scheduler, executor = options.get("workers"), options.get("scheduler"), options.get("executor")
    if workers is not None and workers < 1:
        raise VoiceclustError(f"workers must be at least 1, not {workers}")
    executor = executor or Executor()
    return replace(executor, workers=workers or executor.workers, scheduler=scheduler or executor.scheduler)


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
    utterance = UtteranceBuilder(phoneset)(alignment)
    if not len(utterance.phones):
        raise VoiceclustError("holds no phones", alignment.path)
    return utterance


def _is_known(label: str, phoneset: PhoneSet) -> bool:
    phone = phoneset.read(label)[0]
    return phone == UNALIGNED or phoneset.describes(phone)


def _typed_phones(text: str, phoneset: PhoneSet, neither: str, file: StrPath = "phones") -> Alignment:
    alignment = parse_phone_string(
        re.sub(r"(?<!\S)([ˈˌ])\s+", r"\1", text), str(file), partial(_is_known, phoneset=phoneset)
    )
    unknown = [label for label in alignment.phones.labels if not _is_known(label, phoneset)]
    if phoneset.phones and 2 * len(unknown) > len(alignment.phones):
        examples = " ".join([phone for phone in phoneset.phones if phone not in phoneset.silences][:8])
        raise VoiceclustError(
            f"{neither} phones between spaces: the phone set {phoneset.name} has no {unknown[0][:30]!r} "
            f"(it has {examples} ...). To have `speak` read words, give --text"
        )
    return alignment
