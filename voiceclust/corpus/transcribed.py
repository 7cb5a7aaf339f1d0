"""From a corpus's transcripts to one alignment an utterance."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from voiceclust.corpus.choosing import Choice, narrowed, of_one_speaker
from voiceclust.corpus.discovery import Listing, utterance_name
from voiceclust.corpus.entry import Entry
from voiceclust.corpus.faults import Fault
from voiceclust.corpus.labelled import Labels, are_words, recordings_without
from voiceclust.corpus.layouts.transcripts import tidied
from voiceclust.executor import Executor
from voiceclust.formats.alignment import Alignment, Tier
from voiceclust.formats.audio_output import is_synthetic
from voiceclust.signal.survey import SoundOptions
from voiceclust.speech.phoneset import UNALIGNED
from voiceclust.speech.phoneset.choice import UNKNOWN

if TYPE_CHECKING:
    from voiceclust.text.front_end import FrontEnd

_Row = tuple[str, float, float]


def chosen_transcripts(entries: list[Entry], listing: Listing, choice: Choice) -> tuple[list[Entry], Labels]:
    """The entries to align, in order of name, and what there is to say of the others."""
    chosen = narrowed(entries, choice)
    ready, left_out, faults, generated = [], [], list(chosen.faults), listing.generated
    for entry in sorted(of_one_speaker(chosen, choice), key=lambda entry: entry.name):
        if entry.rival_audio:
            faults.append(Fault.of_rival_recordings(entry.name, entry.rival_audio, entry.file))
        elif entry.audio is None:
            left_out.append(Fault.of_no_recording(entry.name, entry.file))
        elif entry.fault:
            left_out.append(replace(entry.fault, utterance=entry.name))
        elif is_synthetic(entry.audio):
            generated += 1
        else:
            ready.append(entry)
    is_whole = choice.only is None and not chosen.is_speakers_folder
    unlabelled = recordings_without(entries, listing) if is_whole else []
    files = [entry.file for entry in entries]
    return ready, Labels([], {}, faults, left_out, unlabelled=unlabelled, generated=generated, files=files)


def transcripts_in(labels: Labels) -> tuple[list[Entry], Labels]:
    """As `chosen_transcripts`, for a corpus whose only text is the words in its label files."""
    ready, left_out = [], []
    for alignment in labels.alignments:
        entry = Entry(alignment.name, transcript=" ".join(_words(alignment)), transcript_file=alignment.path)
        entry = tidied(entry.with_recordings(labels.recordings[entry.name]))
        if entry.audio is None:
            left_out.append(Fault.of_no_recording(entry.name, entry.file))
        elif entry.fault:
            left_out.append(entry.fault)
        else:
            ready.append(entry)
    return ready, replace(labels, alignments=[], recordings={}, left_out=left_out)


def _words(alignment: Alignment) -> list[str]:
    """Each with the punctuation that follows it."""
    if alignment.words is None and alignment.structure:
        return alignment.structure.words.get("name", [])
    words = alignment.words.labels if alignment.words else []
    if not words and are_words(Counter(alignment.phones.labels)):
        words = alignment.phones.labels
    marks = alignment.punctuation or [""] * len(words)
    return [
        word + mark for word, mark in zip(words, marks, strict=True) if UNKNOWN.read(word)[0] != UNKNOWN.pause
    ]


def with_alignments(
    labels: Labels, entries: list[Entry], front_end: "FrontEnd", executor: Executor, sound: SoundOptions
) -> Labels:
    """`labels` with the entries aligned. The segments of one recording become one utterance."""
    from voiceclust.corpus.aligning import align_entries  # labelled corpora start sooner without it

    aligned = align_entries(entries, front_end, executor, sound=sound)
    audio = {entry.name: entry.recordings for entry in entries}
    segments = {entry.name: entry for entry in entries if entry.span}
    alignments, parts = [], defaultdict(list)
    for alignment in aligned.alignments:
        if segment := segments.get(alignment.name):
            parts[segment.audio].append((segment, alignment))
        else:
            alignments.append(alignment)
    for own in parts.values():
        first = own[0][0]
        name = utterance_name(first.recordings[0].stem)
        name = first.name if name in audio and audio[name] != first.recordings else name
        alignments.append(_joined(name, own))
        audio[name] = first.recordings
    alignments.sort(key=lambda alignment: alignment.name)
    return replace(
        labels,
        alignments=alignments,
        recordings={alignment.name: audio[alignment.name] for alignment in alignments},
        left_out=[*labels.left_out, *aligned.left_out],
    )


def _joined(name: str, parts: Sequence[tuple[Entry, Alignment]]) -> Alignment:
    """One alignment for a recording. What lies between its segments is unaligned, and so gives no units."""
    phones: list[_Row] = []
    words: list[_Row] = []
    punctuation: list[str] = []
    starts = [(entry.span[0], alignment) for entry, alignment in parts if entry.span]
    for start, alignment in sorted(starts, key=lambda part: part[0]):
        reached = phones[-1][2] if phones else 0.0
        if start > reached:
            phones.append((UNALIGNED, reached, start))
            words.append(("<unk>", reached, start))
            punctuation.append("")
        punctuation += alignment.punctuation or [""] * len(alignment.words or ())
        # Where padded segments overlap, the earlier one keeps the time.
        for rows, tier in ((phones, alignment.phones), (words, alignment.words)):
            rows += [
                (label, max(start + begin, reached), max(start + end, reached))
                for label, begin, end in (tier.rows() if tier else ())
            ]
    return replace(
        parts[0][1], name=name, phones=Tier.of(phones), words=Tier.of(words), punctuation=punctuation
    )
