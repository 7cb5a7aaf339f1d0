"""A .txt or .lab with the words of each recording, beside it or in a parallel folder."""

from collections import defaultdict
from dataclasses import replace

from voiceclust.corpus.discovery import Listing, suffix_of, utterance_name
from voiceclust.corpus.entry import Entry
from voiceclust.corpus.faults import Fault
from voiceclust.corpus.layouts.label_files import holds_labels
from voiceclust.corpus.layouts.pairing import RecordingIndex
from voiceclust.errors import VoiceclustError
from voiceclust.formats.files import read_text

MAX_TRANSCRIPT_BYTES = 1 << 20
_SUFFIXES = (".lab", ".txt")  # a .lab was made ready for an aligner, so it is preferred


def entries(listing: Listing) -> list[Entry]:
    recordings = RecordingIndex(listing.audio)
    found = []
    for suffix in _SUFFIXES:
        folders = defaultdict(list)
        for path in listing.texts:
            name = utterance_name(path.stem.removesuffix(".normalized"))  # as LibriTTS has them
            if suffix_of(path) == suffix and name in recordings:
                folders[path.parent].append(Entry(name, transcript_file=path))
        texts = [group for group in folders.values() if not holds_labels([entry.file for entry in group])]
        found += recordings.paired([entry for group in texts for entry in group])
    return [_with_text(entry) for entry in found if entry.recordings]


def _with_text(entry: Entry) -> Entry:
    try:
        return replace(entry, transcript=read_text(entry.file, limit=MAX_TRANSCRIPT_BYTES))
    except VoiceclustError as error:
        return replace(entry, fault=Fault("unreadable transcript", str(error), entry.name, entry.file))
