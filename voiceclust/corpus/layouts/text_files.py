"""A .txt or .lab with the words of each recording, beside it or in a parallel folder."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from voiceclust.corpus.discovery import Listing, suffix_of, utterance_name
from voiceclust.corpus.faults import Fault
from voiceclust.corpus.layouts.label_files import holds_labels, read_label_file
from voiceclust.corpus.layouts.pairing import RecordingIndex
from voiceclust.corpus.segment import Segment
from voiceclust.errors import VoiceclustError
from voiceclust.formats.files import read_text
from voiceclust.speech.phoneset import SILENCE_NAMES

MAX_TRANSCRIPT_BYTES = 1 << 20
_SUFFIXES = (".lab", ".txt")  # a .lab was made ready for an aligner, so it is preferred


def segments(listing: Listing) -> list[Segment]:
    """In a folder that the user gives as the transcripts, files of any extension count."""
    recordings = RecordingIndex(listing.audio)
    kinds: dict[str, dict[Path, list[Segment]]] = defaultdict(lambda: defaultdict(list))
    for path in listing.texts:
        name = utterance_name(path.stem.removesuffix(".normalized"))  # as LibriTTS has them
        if name in recordings:
            kinds[suffix_of(path)][path.parent].append(Segment(name, text_file=path))
    suffixes = [suffix for suffix in _SUFFIXES if suffix in kinds]
    if listing.are_transcripts_chosen and not suffixes:
        suffixes = sorted(kinds, key=lambda suffix: -sum(map(len, kinds[suffix].values())))[:1]
    found = []
    for suffix in suffixes:
        texts: list[Segment] = []
        for group in kinds[suffix].values():
            files = [segment.file for segment in group]
            if not holds_labels(files):
                texts += map(_with_text, group)
            elif listing.are_transcripts_chosen:
                texts += map(_with_labelled_words, group)
        found += recordings.paired(texts)
    return [segment for segment in found if segment.recordings]


def _with_text(segment: Segment) -> Segment:
    try:
        return replace(segment, text=read_text(segment.file, limit=MAX_TRANSCRIPT_BYTES))
    except VoiceclustError as error:
        return replace(segment, fault=Fault("unreadable transcript", str(error), segment.name, segment.file))


def _with_labelled_words(segment: Segment) -> Segment:
    """A transcript with a word on each line, perhaps with its times, reads as a label file."""
    read = read_label_file(segment.file, None, None)
    if isinstance(read, Fault) or not (read and read[0].timed):
        return _with_text(segment)
    labels = (read[0].words or read[0].phones).labels
    return replace(segment, text=" ".join(word for word in labels if word.lower() not in SILENCE_NAMES))
