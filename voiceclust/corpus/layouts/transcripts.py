"""The layouts of transcripts, tried together."""

import re
from dataclasses import replace

from voiceclust.corpus.discovery import Listing
from voiceclust.corpus.entry import Entry
from voiceclust.corpus.faults import Fault
from voiceclust.corpus.layouts import festvox, kaldi, text_files, transcript_tables

# Where a recording has a transcript in two layouts, the earlier one's is taken.
TRANSCRIPT_LAYOUTS = (festvox.entries, kaldi.entries, text_files.entries, transcript_tables.entries)
_UNKNOWN_WORD_MARKS = ("<unk>", "<oov>", "[unk]", "[bracketed]")  # as Kaldi and aligners write them
_ONLY_A_NOTE = re.compile(r"\[[^\[\]]*\]|<[^<>]*>|\(\s*\w+\s*\)")  # such as [two tones] or (beep)


def transcribed_entries(listing: Listing) -> list[Entry]:
    """Every speaker's transcripts, one for each recording or segment. None, unless some have a recording."""
    found: dict[object, Entry] = {}
    for layout in TRANSCRIPT_LAYOUTS:
        own: dict[object, Entry] = {}
        for entry in map(tidied, layout(listing)):
            key = (entry.recordings or entry.name, entry.span)
            first = own.setdefault(key, entry)
            if first.transcript != entry.transcript and layout is not text_files.entries:
                own[key] = replace(first, fault=_disagreement(first, entry))
        found = own | found
    return list(found.values()) if any(entry.recordings for entry in found.values()) else []


def tidied(entry: Entry) -> Entry:
    """With its transcript on one line, and with a fault if that does not say what is spoken."""
    if entry.transcript is None:
        return entry
    words = entry.transcript.split()
    text, fault = " ".join(words), None
    if not text or _ONLY_A_NOTE.fullmatch(text):
        cause = f"the transcript of {entry.name!r} has no spoken words: {text!r}"
        fault = Fault.at("no words", cause, entry.file, entry.name)
    elif mark := next((word for word in words if word.lower() in _UNKNOWN_WORD_MARKS), None):
        cause = f"the transcript of {entry.name!r} has {mark} in place of a word"
        fault = Fault.at("words missing", cause, entry.file, entry.name)
    return replace(entry, transcript=text, fault=fault)


def _disagreement(first: Entry, second: Entry) -> Fault:
    cause = f"{first.name!r} has two different transcripts"
    if first.file != second.file:
        cause += f"; the other is in {second.file}; choose with --transcripts"
    return Fault.at("two transcripts", cause, first.file, first.name)
