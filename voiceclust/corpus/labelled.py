"""Reading the label files of a corpus's entries, to one alignment an utterance."""

import gc
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import chain
from pathlib import Path

from voiceclust.corpus.choosing import Choice, Chosen, narrowed, of_one_speaker, uniquely_named
from voiceclust.corpus.discovery import Listing, suffix_of, utterance_name
from voiceclust.corpus.entry import Entry
from voiceclust.corpus.faults import Fault
from voiceclust.corpus.layouts import kaldi, label_files
from voiceclust.corpus.layouts.label_files import PLAIN_TEXT, UNREADABLE, read_label_file
from voiceclust.errors import VoiceclustError
from voiceclust.executor import Executor, batches
from voiceclust.formats.alignment import Alignment
from voiceclust.formats.labels.any_format import OverlapError, check_times
from voiceclust.formats.labels.praat import SPOKEN
from voiceclust.speech.phoneset.choice import UNKNOWN

_LONGEST_PHONE_NAMES = 3.5  # letters, on average
_WORTH_WORKERS = 400  # fewer files are read before workers would have started
_FILES_A_TASK = 128
_TEXTS_TO_A_STRAY = 4  # among so many transcripts, a file that reads otherwise is still one of them


@dataclass(frozen=True)
class Labels:
    """A corpus's alignments, read or made, and what was passed over on the way."""

    alignments: list[Alignment]  # in order of name
    recordings: dict[str, tuple[Path, ...]]  # by utterance: none, one, or several that are equally likely
    faults: list[Fault] = field(default_factory=list)  # that stop a build
    left_out: list[Fault] = field(default_factory=list)  # utterances that could not be aligned
    transcripts: list[Path] = field(default_factory=list)  # that no alignment stands for
    unlabelled: list[Path] = field(default_factory=list)  # recordings
    generated: int = 0  # files that voiceclust wrote, which a voice must not learn from
    files: list[Path] = field(default_factory=list)  # of labels or transcripts, chosen or not

    @cached_property
    def counts(self) -> Counter[str]:
        """Of each phone's label, as the files spell it."""
        return Counter(chain.from_iterable(alignment.phones.labels for alignment in self.alignments))


@dataclass(frozen=True)
class LabelFiles:
    """The chosen entries with their labels read, before one of the speakers in them is settled on."""

    chosen: Chosen
    transcripts: list[Path]
    unlabelled: list[Path]
    generated: int
    files: list[Path]  # all that may hold labels, chosen or not

    @property
    def labels_recordings(self) -> bool:
        """False if these are at most lists of names or words, which read as phones without times."""
        return any(
            (entry.alignments and entry.alignments[0].timed) or (entry.fault and entry.recordings)
            for entry in self.chosen.entries
        )

    def settled(self, choice: Choice) -> Labels:
        alignments, recordings, faults = [], {}, list(self.chosen.faults)
        for entry in of_one_speaker(self.chosen, choice):
            if entry.fault:
                faults.append(entry.fault)
            own = entry.alignments or ()
            for alignment in own:
                name = f"{entry.name}_{alignment.speaker}" if len(own) > 1 else entry.name
                if fault := _fault_in(alignment, name):
                    faults.append(fault)
                else:
                    alignments.append(alignment if alignment.name == name else replace(alignment, name=name))
                    recordings[name] = entry.recordings
        alignments.sort(key=lambda alignment: alignment.name)
        return Labels(
            alignments,
            recordings,
            faults,
            transcripts=self.transcripts,
            unlabelled=self.unlabelled,
            generated=self.generated,
            files=self.files,
        )


def read_label_files(listing: Listing, choice: Choice, tier: str | None, executor: Executor) -> LabelFiles:
    everything = list(kaldi.completed(label_files.entries(listing, tier), listing))
    chosen = narrowed(everything, choice)
    entries, transcripts = _without_transcripts(_read_all(chosen.entries, tier, executor))
    recorded = [entry for entry in entries if not (entry.alignments and entry.alignments[0].format == SPOKEN)]
    # Copied to another folder, an output of `speak` is still known by its content.
    generated = listing.generated + len(entries) - len(recorded)
    if len(recorded) < len(entries) and choice.only is None:
        recorded = uniquely_named(recorded, choice)
    is_whole = choice.only is None and not chosen.is_speakers_folder
    unlabelled = recordings_without(everything, listing) if is_whole else []
    files = list(dict.fromkeys(entry.file for entry in everything))
    return LabelFiles(replace(chosen, entries=recorded), transcripts, unlabelled, generated, files)


def recordings_without(entries: Sequence[Entry], listing: Listing) -> list[Path]:
    """The recordings that no entry has, in any audio format."""
    taken = {(path.parent, path.stem) for entry in entries for path in entry.recordings}
    return [path for path in listing.audio if (path.parent, path.stem) not in taken]


def are_words(labels: Counter[str]) -> bool:
    """Whether these labels are too long to be phones."""
    spoken = Counter({label: count for label, count in labels.items() if UNKNOWN.read(label)[0] == label})
    return sum(len(label) * count for label, count in spoken.items()) > _LONGEST_PHONE_NAMES * spoken.total()


@contextmanager
def collector_paused() -> Iterator[None]:
    """Reading makes millions of objects and no cycles. Searching them for garbage would take a third of its time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


@collector_paused()
def _read_batch(files: Sequence[tuple[Path, Path | None]], tier: str | None) -> list[list[Alignment] | Fault]:
    return [read_label_file(path, audio, tier) for path, audio in files]


def _read_all(entries: list[Entry], tier: str | None, executor: Executor) -> list[Entry]:
    unread = [(one.file, next(iter(one.recordings), None)) for one in entries if one.alignments is None]
    tasks = batches(unread, _FILES_A_TASK if len(unread) > _WORTH_WORKERS else _WORTH_WORKERS)
    results = list(executor.map(partial(_read_batch, tier=tier), tasks, label="labels"))
    reads = (read for batch in results for read in batch)
    return [_with_labels(entry, next(reads)) if entry.alignments is None else entry for entry in entries]


def _with_labels(entry: Entry, read: list[Alignment] | Fault) -> Entry:
    if isinstance(read, Fault):
        return replace(entry, alignments=(), fault=read)
    if any(one.name != entry.name and utterance_name(one.name) != entry.stem for one in read):
        cause = "holds the labels of other utterances; give it the extension .mlf or .ctm"
        return replace(entry, alignments=(), fault=Fault.at(UNREADABLE, cause, entry.file))
    return replace(entry, alignments=tuple(read))


def _without_transcripts(entries: list[Entry]) -> tuple[list[Entry], list[Path]]:
    """Plain text is a transcript, unless files of its kind in its folder hold labels: then it is damaged."""
    if all(entry.alignments and entry.alignments[0].timed for entry in entries):
        return entries, []

    def kind(entry: Entry) -> tuple[Path, str]:
        return entry.file.parent, suffix_of(entry.file)

    def is_plain_text(entry: Entry) -> bool:
        return entry.fault is not None and entry.fault.kind == PLAIN_TEXT

    texts = Counter(kind(entry) for entry in entries if is_plain_text(entry))
    readable = {kind(entry) for entry in entries if entry.alignments}
    others = Counter(map(kind, entries)) - texts
    timed = {kind(entry) for entry in entries if entry.alignments and entry.alignments[0].timed}
    of_transcripts = {one for one in texts if texts[one] >= _TEXTS_TO_A_STRAY * others[one] > 0}
    of_labels = timed or readable

    def is_transcript(entry: Entry) -> bool:
        if kind(entry) in of_transcripts:
            return True
        if kind(entry) in of_labels:
            return False
        if entry.alignments:  # a transcript with a word on each line reads as phones without times
            return entry.alignments[0].format == "HTK"
        return is_plain_text(entry)

    kept, transcripts = [], []
    for entry in entries:
        if is_transcript(entry):
            transcripts.append(entry)
        elif entry.fault and entry.fault.kind == PLAIN_TEXT:
            kept.append(replace(entry, fault=replace(entry.fault, kind=UNREADABLE)))
        else:
            kept.append(entry)
    names = {entry.name for entry in kept}
    return kept, [entry.file for entry in transcripts if entry.name not in names]


def _fault_in(alignment: Alignment, name: str) -> Fault | None:
    try:
        check_times(alignment)
    except VoiceclustError as error:
        kind = "overlap" if isinstance(error, OverlapError) else UNREADABLE
        return Fault(kind, str(error), name, alignment.path)
    if not len(alignment.phones):
        return Fault.at(UNREADABLE, f"holds no phones for {name!r}", alignment.path, name)
    return None
