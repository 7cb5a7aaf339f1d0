"""A .txt or .lab with the words of each recording, beside it or in a parallel folder."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from voiceclust.corpus.discovery import Listing, suffix_of, utterance_name
from voiceclust.corpus.entry import Entry
from voiceclust.corpus.faults import Fault
from voiceclust.corpus.layouts.label_files import holds_labels, read_label_file
from voiceclust.corpus.layouts.pairing import RecordingIndex
from voiceclust.errors import VoiceclustError
from voiceclust.formats.files import read_text
from voiceclust.speech.phoneset import SILENCE_NAMES

MAX_TRANSCRIPT_BYTES = 1 << 20
_SUFFIXES = (".lab", ".txt")  # a .lab was made ready for an aligner, so it is preferred


def entries(listing: Listing) -> list[Entry]:
    """In a folder that the user gives as the transcripts, files of any extension count."""
    recordings = RecordingIndex(listing.audio)
    kinds: dict[str, dict[Path, list[Entry]]] = defaultdict(lambda: defaultdict(list))
    for path in listing.texts:
        name = utterance_name(path.stem.removesuffix(".normalized"))  # as LibriTTS has them
        if name in recordings:
            kinds[suffix_of(path)][path.parent].append(Entry(name, transcript_file=path))
    suffixes = [suffix for suffix in _SUFFIXES if suffix in kinds]
    if listing.are_transcripts_chosen and not suffixes:
        suffixes = sorted(kinds, key=lambda suffix: -sum(map(len, kinds[suffix].values())))[:1]
    found = []
    for suffix in suffixes:
        texts: list[Entry] = []
        for group in kinds[suffix].values():
            files = [entry.file for entry in group]
            if not holds_labels(files):
                texts += map(_with_text, group)
            elif listing.are_transcripts_chosen:
                texts += map(_with_labelled_words, group)
        found += recordings.paired(texts)
    return [entry for entry in found if entry.recordings]


def _with_text(entry: Entry) -> Entry:
    try:
        return replace(entry, transcript=read_text(entry.file, limit=MAX_TRANSCRIPT_BYTES))
    except VoiceclustError as error:
        return replace(entry, fault=Fault("unreadable transcript", str(error), entry.name, entry.file))


def _with_labelled_words(entry: Entry) -> Entry:
    """A transcript with a word on each line, perhaps with its times, reads as a label file."""
    read = read_label_file(entry.file, None, None)
    if isinstance(read, Fault) or not (read and read[0].timed):
        return _with_text(entry)
    labels = (read[0].words or read[0].phones).labels
    return replace(entry, transcript=" ".join(word for word in labels if word.lower() not in SILENCE_NAMES))
