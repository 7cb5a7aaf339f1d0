"""Any label file, told apart by its content."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from voiceclust.errors import VoiceclustError
from voiceclust.formats.alignment import MAX_LABEL_BYTES, MAX_SECONDS, Alignment, NoLabelsError, Tier
from voiceclust.formats.audio import audio_length
from voiceclust.formats.files import StrPath, decode, read_bytes, read_text
from voiceclust.formats.labels.ctm import is_ctm, parse_ctm
from voiceclust.formats.labels.festival_utt import parse_utterance
from voiceclust.formats.labels.htk_labels import TIMIT, TIMIT_RATE, parse_htk, parse_mlf
from voiceclust.formats.labels.praat import parse_speakers, several_speakers
from voiceclust.formats.labels.xlabel import is_xlabel, parse_xlabel
from voiceclust.plugins import LABEL_READERS, load_plugins

WORD_BREAK = "|"
# Best first. A .lab comes late because it is so often the transcript that the aligner was given.
LABEL_SUFFIXES = (".utt", ".textgrid", ".phn", ".rec", ".mlf", ".ctm", ".lab", ".segs")
ROUNDING = 1e-3  # a smaller gap or overlap between two intervals means nothing


class OverlapError(VoiceclustError):
    """Intervals overlap or run backwards."""


def read_labels(
    path: StrPath, *, tier: str | None = None, speaker: str | None = None, audio: Path | None = None
) -> list[Alignment]:
    """The utterances in a label file: one, in most formats.

    `tier` and `speaker` choose where the file has several. `audio` gives the rate for times in samples.
    """
    path = Path(path)
    alignments = read_unchecked(path, tier=tier, audio=audio)
    speakers = sorted({alignment.speaker for alignment in alignments})
    if len(speakers) > 1:
        if speaker not in speakers:
            raise several_speakers(speakers, path)
        alignments = [alignment for alignment in alignments if alignment.speaker == speaker]
    for alignment in alignments:
        check_times(alignment)
    return alignments


def read_unchecked(path: Path, *, tier: str | None = None, audio: Path | None = None) -> list[Alignment]:
    """The utterances of every speaker, with their times as they stand."""
    data = read_bytes(path, limit=MAX_LABEL_BYTES)
    if data.startswith(b"ooBinaryFile"):
        raise VoiceclustError("is a binary TextGrid; in Praat, choose Save > Save as text file", path)
    if path.suffix.lower() not in LABEL_SUFFIXES and (added := _read_by_plugin(path)) is not None:
        return added
    text = decode(data, path)
    head = text[:200].lstrip()
    if head.startswith("EST_File utterance"):
        return [parse_utterance(text, path)]
    if "ooTextFile" in head:
        return parse_speakers(text, path, tier=tier)
    if head.startswith("#!MLF!#"):
        return parse_mlf(text, path)
    if is_ctm(text) or (path.suffix.lower() == ".ctm" and head):
        return parse_ctm(text, path, _symbols_for(path))
    if is_xlabel(text):
        return [parse_xlabel(text, path)]
    if path.suffix.lower() in (".textgrid", ".utt"):
        raise VoiceclustError(f"does not start as a {path.suffix} file does" if head else "is empty", path)
    try:
        alignment = parse_htk(text, path)
    except NoLabelsError:
        if path.suffix.lower() in LABEL_SUFFIXES and (added := _read_by_plugin(path)) is not None:
            return added
        raise
    return [_completed_timit(alignment, audio) if alignment.format == TIMIT else alignment]


def spare_labels(path: Path, is_earlier_output: Callable[[Alignment], bool]) -> None:
    """Refuse to write over somebody's labels or transcript."""
    if path.suffix.lower() in LABEL_SUFFIXES and path.is_file() and path.stat().st_size:
        with suppress(VoiceclustError):
            if all(map(is_earlier_output, read_unchecked(path))):
                return
        raise VoiceclustError(
            "holds labels or text that this command did not write; choose another place", path
        )


def plugin_suffixes() -> tuple[str, ...]:
    return tuple(f".{name.lower()}" for name in load_plugins(LABEL_READERS))


def _read_by_plugin(path: Path) -> list[Alignment] | None:
    """A reader is registered under the extension of its files."""
    for name, reader in load_plugins(LABEL_READERS).items():
        if path.suffix.lower() == f".{name.lower()}":
            try:
                return [replace(alignment, format=alignment.format or name) for alignment in reader(path)]
            except VoiceclustError:
                raise
            except Exception as error:  # another package's code can raise anything
                raise VoiceclustError(f"the plug-in {name!r} cannot read it: {error!r}", path) from error
    return None


def _first_file(paths: Iterable[Path]) -> Path | None:
    return next((path for path in paths if path.is_file()), None)


def _symbols_for(ctm: Path) -> Path | None:
    """Kaldi keeps phones.txt beside the alignments, or in data/lang two folders up."""
    places = ("phones.txt", "lang/phones.txt", "data/lang/phones.txt")
    return _first_file(folder / place for folder in ctm.absolute().parents[:3] for place in places)


def _completed_timit(alignment: Alignment, audio: Path | None) -> Alignment:
    """Add the words of the .wrd file. Samples are the recording's, unless 16 kHz fits its length better."""
    scale = 1.0
    if audio is not None and alignment.phones.ends[-1] > 0:
        seconds, rate = audio_length(audio)
        scale = min(TIMIT_RATE / rate, 1.0, key=lambda k: abs(k * alignment.phones.ends[-1] - seconds))

    def scaled(tier: Tier) -> Tier:
        return Tier(tier.labels, tier.starts * scale, tier.ends * scale)

    words = None
    if file := _first_file(alignment.path.with_suffix(suffix) for suffix in (".wrd", ".WRD", ".Wrd")):
        words = scaled(parse_htk(read_text(file, limit=MAX_LABEL_BYTES), file).phones)
    return replace(alignment, phones=scaled(alignment.phones), words=words)


def check_times(alignment: Alignment) -> None:
    phones, path = alignment.phones, alignment.path
    within = "" if alignment.name == path.stem else f" in {alignment.name!r}"
    for tier in filter(None, (phones, alignment.words)):
        if not (np.abs(tier.starts).max() <= MAX_SECONDS and np.abs(tier.ends).max() <= MAX_SECONDS):
            raise VoiceclustError(f"a time{within} is not a number, or is past {MAX_SECONDS:,.0f} s", path)
    wrong = phones.ends < phones.starts
    wrong[1:] |= phones.starts[1:] < phones.ends[:-1] - ROUNDING
    if wrong.any():
        place = int(wrong.argmax())
        label, start, end = phones.rows()[place]
        cause = (
            f"ends at {end:g} s"
            if end < start
            else f"overlaps {phones.labels[place - 1]!r}, which ends at {phones.ends[place - 1]:g} s"
        )
        raise OverlapError(
            f"times are out of order{within}: {label!r} starts at {start:g} s and {cause}", path
        )


def parse_phone_string(text: str, name: str = "phones") -> Alignment:
    """Phones between spaces, with `|` between words."""
    # X-SAMPA's clicks are spelt |\ and |\|\.
    spaced = text.replace(WORD_BREAK + "\\", "\0").split(WORD_BREAK)
    words = [word for part in spaced if (word := part.replace("\0", WORD_BREAK + "\\").split())]
    phones = Tier.untimed([phone for word in words for phone in word])
    firsts = np.cumsum([0, *map(len, words)])[:-1].tolist()
    word_tier = phones.runs(firsts, [" ".join(word) for word in words])
    return Alignment(Path(name).stem, Path(name), phones, word_tier, timed=False, format="phone string")
