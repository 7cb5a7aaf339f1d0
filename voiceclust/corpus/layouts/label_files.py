"""Label files: one beside each recording or in a parallel folder, or one MLF or CTM for all."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from voiceclust.corpus.discovery import Listing, suffix_of, utterance_name
from voiceclust.corpus.faults import Fault
from voiceclust.corpus.layouts.pairing import RecordingIndex
from voiceclust.corpus.segment import Segment
from voiceclust.errors import VoiceclustError
from voiceclust.formats.alignment import Alignment, NoLabelsError
from voiceclust.formats.labels.any_format import LABEL_SUFFIXES, plugin_suffixes, read_unchecked

PLAIN_TEXT, UNREADABLE = "plain text", "unreadable labels"  # kinds of fault
_MANY_A_FILE = (".mlf", ".ctm")
_FEW_FILES = 3  # A kind of file is judged by so many. With no more, each is opened in case it is an MLF.
_NEVER_LABELS = (".wrd", ".npy", ".npz", ".pt", ".voice", ".htsvoice")
_LARGEST_UNNAMED = 16 << 20  # A file of more bytes is opened only if it has a label format's extension.


def segments(listing: Listing, tier: str | None = None) -> list[Segment]:
    """A segment for each utterance's labels, paired with its recording. Most files are not yet read."""
    recordings = RecordingIndex(listing.audio)
    paths = list(listing.labels)
    if all(suffix_of(path) == ".lab" for path in paths) and not holds_labels(paths):
        paths = _told_by_content(listing.maybe_labels, recordings, tier) + paths
    if not paths:
        paths = [path for path in listing.maybe_labels if suffix_of(path) == ".txt"]
    return _best_of_each(_with_words(_by_utterance(paths, tier)), recordings)


def read_label_file(path: Path, audio: Path | None, tier: str | None) -> list[Alignment] | Fault:
    try:
        return read_unchecked(path, tier=tier, audio=audio)
    except VoiceclustError as error:
        kind = PLAIN_TEXT if isinstance(error, NoLabelsError) else UNREADABLE
        return Fault(kind, str(error), utterance_name(path.stem), path)


def holds_labels(paths: Sequence[Path]) -> bool:
    """Whether files of one kind are labels and not plain text, to judge by a few of them."""
    reads = [read_label_file(path, None, None) for path in _a_few(paths)]
    texts = sum(isinstance(read, Fault) and read.kind == PLAIN_TEXT for read in reads)
    return 2 * texts < len(reads)


def _a_few(paths: Sequence[Path]) -> Sequence[Path]:
    return paths[:: max(len(paths) // _FEW_FILES, 1)][:_FEW_FILES]


def _told_by_content(paths: Iterable[Path], recordings: RecordingIndex, tier: str | None) -> list[Path]:
    """The files that are named as recordings are, where their kind in their folder holds phones with times."""
    kinds = defaultdict(list)
    for path in paths:
        is_named_so = utterance_name(path.stem) in recordings or not len(recordings)
        if is_named_so and suffix_of(path) not in _NEVER_LABELS:
            kinds[path.parent, suffix_of(path)].append(path)
    found = []
    for files in kinds.values():
        if any(_has_timed_phones(path, tier) for path in _a_few(files)):
            found += files
    return found


def _has_timed_phones(path: Path, tier: str | None) -> bool:
    if not path.is_file() or path.stat().st_size > _LARGEST_UNNAMED:
        return False
    read = read_label_file(path, None, tier)
    if isinstance(read, Fault) or not read or not read[0].timed:
        return False
    # A pitch track, too, has rows that start with two numbers.
    return any(label[:1].isalpha() and label.lower() not in ("nan", "inf") for label in read[0].phones.labels)


def _by_utterance(paths: list[Path], tier: str | None) -> list[Segment]:
    """Files that may hold many utterances are read now, since only they know the names."""
    counts = Counter(map(suffix_of, paths))
    many_a_file = set(_MANY_A_FILE)
    if counts.keys() - {*LABEL_SUFFIXES, ".txt"}:
        many_a_file |= set(plugin_suffixes()) - set(LABEL_SUFFIXES)
    found: list[Segment] = []
    for path in paths:
        suffix = suffix_of(path)
        is_single = suffix not in many_a_file
        read = [] if is_single and counts[suffix] > _FEW_FILES else read_label_file(path, None, tier)
        if is_single and (isinstance(read, Fault) or all(one.name == path.stem for one in read)):
            found.append(Segment(utterance_name(path.stem), labels=path))
        elif isinstance(read, Fault):
            found.append(Segment(path.name, labels=path, fault=replace(read, kind=UNREADABLE)))
        else:
            found += [
                Segment(utterance_name(one.name), labels=path, speaker=one.speaker, alignment=one)
                for one in read
            ]
    return found


def _with_words(found: list[Segment]) -> list[Segment]:
    """An MLF or CTM with `word` in its name gives the words for the other labels."""
    words: dict[str, Alignment] = {}
    phones: list[Segment] = []
    for segment in found:
        if segment.alignment and "word" in segment.file.stem.lower():
            words.setdefault(segment.name, segment.alignment)
        else:
            phones.append(segment)
    if not any(segment.name in words for segment in phones):
        return found

    def completed(segment: Segment) -> Segment:
        own = words.get(segment.name)
        if not (own and own.timed and segment.alignment and segment.is_timed):
            return segment
        return replace(segment, alignment=replace(segment.alignment, words=own.phones))

    return list(map(completed, phones))


def _best_of_each(found: list[Segment], recordings: RecordingIndex) -> list[Segment]:
    """Pair labels with recordings. Times hide a list of phones, and a better format hides a worse."""

    def is_untimed(segment: Segment) -> bool:
        return segment.alignment is not None and not segment.is_timed

    timed = {segment.name for segment in found if not is_untimed(segment)}
    found = [segment for segment in found if not (is_untimed(segment) and segment.name in timed)]
    kept: list[Segment] = []
    better: dict[str, list[Segment]] = defaultdict(list)

    def is_hidden(segment: Segment) -> bool:
        own = set(segment.recordings)
        return any(not own or own.intersection(other.recordings) for other in better.get(segment.name, ()))

    for _, of_one_format in groupby(found, key=lambda segment: suffix_of(segment.file)):
        shown = [segment for segment in recordings.paired(list(of_one_format)) if not is_hidden(segment)]
        for segment in shown:
            better[segment.name].append(segment)
        kept += shown
    return kept
