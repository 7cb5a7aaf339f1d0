"""From recordings with transcripts to alignments, leaving out what cannot be aligned."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from voiceclust.corpus.aligning.scripts import Job, Script, SlotTimes, write_scripts
from voiceclust.corpus.checking.sound_faults import UNREADABLE, sound_faults
from voiceclust.corpus.entry import Entry
from voiceclust.corpus.faults import Fault, raise_all, some_of
from voiceclust.errors import VoiceclustError
from voiceclust.executor import Executor
from voiceclust.formats.alignment import Alignment, Tier
from voiceclust.formats.audio import audio_length
from voiceclust.formats.digests import cache_folder, digest_of
from voiceclust.hmm.ticks import TICK
from voiceclust.signal.cache import CacheEntry
from voiceclust.signal.survey import SoundOptions, survey_recordings
from voiceclust.signal.takes import Take
from voiceclust.speech.phoneset import UNALIGNED
from voiceclust.text.front_end import FrontEnd
from voiceclust.text.words import Word, unreadable

LONGEST_MINUTES = 10
FORMAT = "aligned from transcripts"  # as a summary names it
_LONG_SECONDS, _MOST_WRONG = 60, 0.25  # a longer recording is kept unless this share of it is wrong
_MARGIN_TICKS = 30  # words this near a wrong stretch are not trusted either
_NO_WORD = Word("", ())
_VERSION = 5  # keys the cache: raise it with any change to the timings


class Aligned(NamedTuple):
    """Each entry is in one list or the other, in the order given."""

    alignments: list[Alignment]
    left_out: list[Fault]


class _Transcribed(NamedTuple):
    name: str
    audio: Path
    span: tuple[float, float] | None
    seconds: float
    words: list[Word]


def align_entries(
    entries: Sequence[Entry], front_end: FrontEnd, executor: Executor, *, sound: SoundOptions | None = None
) -> Aligned:
    """Train on the entries and align them. The result is cached, and does not depend on the workers.

    Args:
        entries: each with a transcript and at most `LONGEST_MINUTES` of audio. Times run from a span's start.
        front_end: gives the words and their pronunciations.
        executor: where the recordings are analysed and aligned.
        sound: what the survey of the recordings need not find out.
    """
    readable, left_out = _transcribed(entries, front_end)
    try:
        takes = _takes(readable, executor, sound)
    except VoiceclustError:
        # A file that is cut off has a sound header. Reading all of them to find such ones is only worth it now.
        faults = sound_faults({one.name: one.audio for one in readable}, executor)
        broken = {fault.utterance: fault for fault in faults if fault.kind == UNREADABLE}
        left_out += broken.values()
        readable = [one for one in readable if one.name not in broken]
        takes = _takes(readable, executor, sound)
    scripts, phones = write_scripts([one.words for one in readable], front_end.phoneset)
    kept, jobs = [], []
    for one, take, script in zip(readable, takes, scripts, strict=True):
        if take.useless:
            left_out.append(Fault.at("no speech", take.useless, one.audio, one.name))
        elif (script.fewest_ticks + 1) * TICK > one.seconds:
            cause = f"lasts {one.seconds:.2f} s, too short for the {len(one.words):,} words of its transcript"
            left_out.append(Fault.at("transcript does not match", cause, one.audio, one.name))
        else:
            kept.append(one)
            jobs.append(Job(take, one.seconds, script))

    alignments = []
    if jobs:
        timings = _cached_timings(jobs, phones, executor)
        for one, job, timing in zip(kept, jobs, timings, strict=True):
            if cause := _mismatch(timing):
                left_out.append(Fault.at("transcript does not match", cause, one.audio, one.name))
            else:
                alignments.append(_alignment(one, job.script, timing))
    place = {entry.name: number for number, entry in enumerate(entries)}
    return Aligned(alignments, sorted(left_out, key=lambda fault: place[fault.utterance or ""]))


def _transcribed(entries: Sequence[Entry], front_end: FrontEnd) -> tuple[list[_Transcribed], list[Fault]]:
    """The entries that have readable audio and words, and what is wrong with the others."""
    heard, left_out, too_long = [], [], []
    for entry in entries:
        if entry.audio is None:
            left_out.append(Fault("no recording", f"{entry.name!r} has no recording", entry.name))
            continue
        try:
            seconds = _length(entry.audio, entry)
        except VoiceclustError as error:
            left_out.append(Fault(UNREADABLE, str(error), entry.name, entry.audio))
            continue
        heard.append((entry, _Transcribed(entry.name, entry.audio, entry.span, seconds, [])))
        if round(seconds) > LONGEST_MINUTES * 60:
            cause = (
                f"lasts {seconds / 60:.1f} minutes, and the aligner takes at most {LONGEST_MINUTES}; "
                "cut it at pauses, with a transcript for each part"
            )
            too_long.append(Fault.at("too long to align", cause, entry.audio, entry.name))
    raise_all(too_long, within="the recordings")

    readable = []
    transcripts = front_end.read_all([entry.transcript or "" for entry, _ in heard])
    for (entry, one), words in zip(heard, transcripts, strict=True):
        file = entry.transcript_file or one.audio
        if not words:
            left_out.append(
                Fault.at("no words", f"the transcript of {one.name!r} has no words", file, one.name)
            )
        elif missing := unreadable(words):
            cause = f"cannot read {some_of(list(map(repr, missing)))} in the transcript of {one.name!r}"
            left_out.append(Fault.at("unreadable words", cause, file, one.name))
        else:
            readable.append(one._replace(words=words))
    return readable, left_out


def _takes(readable: Sequence[_Transcribed], executor: Executor, sound: SoundOptions | None) -> list[Take]:
    paths, spans = [one.audio for one in readable], [one.span for one in readable]
    return survey_recordings(paths, executor, spans=spans, options=sound).takes


def _length(audio: Path, entry: Entry) -> float:
    seconds = audio_length(audio)[0]
    if entry.span is None:
        return seconds
    start, end = entry.span
    if start >= seconds:
        raise VoiceclustError(f"lasts {seconds:.2f} s, but {entry.name!r} starts at {start:g} s", audio)
    return min(end, seconds) - start


def _cached_timings(jobs: Sequence[Job], phones: int, executor: Executor) -> list[SlotTimes]:
    """The model comes from all the jobs, so they share one entry of the cache."""

    def content(job: Job) -> bytes:
        take, script = job.take, job.script
        facts = [take.digest, take.span, list(take.ranges), take.gain, script.lengths, script.punctuated]
        arrays = script.phones, script.stresses, script.is_vowel
        return json.dumps(facts).encode() + b"".join(array.tobytes() for array in arrays)

    entry = CacheEntry(cache_folder(), "timings", _VERSION, digest_of(map(content, jobs)))
    if (stored := entry.load_json()) is not None:
        return [SlotTimes(*fields) for fields in stored]
    from voiceclust.corpus.aligning.timing import time_recordings  # Numba takes long to load

    timings = time_recordings(jobs, phones, executor)
    entry.store_json(timings)
    return timings


def _mismatch(timing: SlotTimes) -> str:
    """Why the recording is left out, or nothing. A long one loses only its wrong words, if they are few."""
    ticks, wrong_ticks = timing.ends[-1], sum(end - start for start, end in timing.wrong)
    if not wrong_ticks or (ticks * TICK > _LONG_SECONDS and wrong_ticks < _MOST_WRONG * ticks):
        return ""
    if wrong_ticks > ticks / 2:
        return "does not say its transcript"
    start, end = timing.wrong[0]
    return f"does not say its transcript from {start * TICK:.1f} to {end * TICK:.1f} s"


def _alignment(one: _Transcribed, script: Script, timing: SlotTimes) -> Alignment:
    ticks = np.array([0, *timing.ends])
    edges = np.round(ticks * TICK, 6)
    edges[-1] = round(one.seconds, 6)
    # The slots are cut into parts: a pause, a word, a pause and so on.
    sizes = [size for lengths in script.lengths for size in (1, sum(lengths))]
    part_of_phone = np.searchsorted(np.cumsum(sizes), timing.slots, "right")
    parts, firsts = np.unique(part_of_phone, return_index=True)
    phones = Tier([script.labels[slot] for slot in timing.slots], edges[:-1], edges[1:])
    words = [one.words[part // 2] if part % 2 else _NO_WORD for part in parts.tolist()]
    word_tier = phones.runs(firsts.tolist(), [word.spelling for word in words])
    if timing.wrong:
        is_wrong = np.zeros(len(phones), bool)
        for start, end in timing.wrong:
            is_wrong |= (ticks[:-1] < end + _MARGIN_TICKS) & (ticks[1:] > start - _MARGIN_TICKS)
        phones = _as_unaligned(phones, np.isin(part_of_phone, part_of_phone[is_wrong]), firsts)
    punctuation = [word.punctuation for word in words]
    return Alignment(one.name, one.audio, phones, word_tier, format=FORMAT, punctuation=punctuation)


def _as_unaligned(phones: Tier, is_wrong: np.ndarray, first_phones: np.ndarray) -> Tier:
    """With one unaligned phone, which gives no unit, for each wrong word or pause."""
    kept = np.union1d(np.flatnonzero(~is_wrong), first_phones).tolist()
    return phones.runs(kept, [UNALIGNED if is_wrong[place] else phones.labels[place] for place in kept])
