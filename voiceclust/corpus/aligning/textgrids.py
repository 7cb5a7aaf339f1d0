"""A corpus's transcripts, aligned and written as TextGrids."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Unpack

from voiceclust.corpus.aligning.clip_files import check_clips_writable, write_clips
from voiceclust.corpus.chapters import Chapter
from voiceclust.corpus.checking.corpus_fit import require_fitting_labels
from voiceclust.corpus.corpus import Corpus
from voiceclust.corpus.discovery import utterance_name
from voiceclust.corpus.faults import Fault, some_of
from voiceclust.corpus.options import CorpusOptions
from voiceclust.corpus.reading import corpus_to_align
from voiceclust.errors import VoiceclustError, counted
from voiceclust.formats.alignment import ROUNDING, Alignment, Tier
from voiceclust.formats.audio import audio_length
from voiceclust.formats.files import StrPath, atomic_folder, check_writable
from voiceclust.formats.labels.praat import format_textgrid
from voiceclust.formats.protection import ALIGNED, written_as
from voiceclust.speech.phoneset import UNALIGNED

_SUFFIX = ".TextGrid"


@dataclass(frozen=True, eq=False, repr=False)
class AlignedFiles:
    """What `align` did."""

    corpus: Corpus  # with the new alignments
    folder: Path
    written: list[Path]
    kept: list[Path]  # TextGrids that were there already, and that someone else wrote or has corrected
    removed: list[Path]  # those of an earlier run, for utterances that are now left out
    clips: list[Path]  # the sound file of each utterance, if they were asked for

    def __repr__(self) -> str:
        written = counted(len(self.written), "TextGrid")
        return f"<AlignedFiles: {written} in {self.folder}; {len(self.left_out):,} left out>"

    @property
    def left_out(self) -> list[Fault]:
        return self.corpus.left_out

    def summary(self) -> str:
        lines = [self.corpus.summary(), *(f"  {fault.message}" for fault in self.left_out)]
        if self.kept:
            names = some_of([path.name for path in self.kept], 3)
            lines.append(f"kept {counted(len(self.kept), 'TextGrid')} that align did not write so: {names}")
        if self.removed:
            lines.append(f"removed {counted(len(self.removed), 'earlier TextGrid')} of what is now left out")
        clips = f" and {counted(len(self.clips), 'clip')} with a metadata.csv" if self.clips else ""
        return "\n".join([*lines, f"wrote {counted(len(self.written), 'TextGrid')}{clips} to {self.folder}"])


def align(
    corpus: Corpus | StrPath, output: StrPath, *, clips: bool = False, **corpus_options: Unpack[CorpusOptions]
) -> AlignedFiles:
    """Align each recording with its transcript, and write a TextGrid with its words and phones.

    Args:
        corpus: a folder, or what `read_corpus(..., align=True)` gave. Labels in it count only as text.
        output: the folder for the TextGrids. One that `align` did not write, or that has been edited, stays.
        clips: also write each sentence as a sound file in `wavs`, and their texts in `metadata.csv`.
        corpus_options: those of `read_corpus`, such as `only`, `language` and `workers`.

    Returns:
        `AlignedFiles`, with the paths that were `written`, the causes for what is `left_out`, and the `corpus`.

    Example:
        >>> align("data/demo", "aligned", only=[f"demo_{number:03}" for number in range(1, 21)], workers=1)
        <AlignedFiles: 20 TextGrids in aligned; 0 left out>
    """
    folder = Path(output)
    check_writable(folder / _SUFFIX, ALIGNED)
    corpus, executor = corpus_to_align(corpus, corpus_options)
    if clips:
        check_clips_writable(folder, corpus)
    corpus = corpus.aligned(executor)
    require_fitting_labels(corpus, executor)

    alignments = _by_recording(corpus)
    paths = [_path(folder, alignment.name) for alignment in alignments]
    kept = {path for path in paths if path.exists() and written_as(path) != ALIGNED.name}
    if not (written := [path for path in paths if path not in kept]):
        raise VoiceclustError("already has TextGrids that align did not write; choose another folder", output)
    sounds = write_clips(corpus, folder, executor) if clips else []
    with atomic_folder(folder, ALIGNED) as partial:
        for alignment, path in zip(alignments, paths, strict=True):
            if path not in kept:
                (partial / path.name).write_text(_textgrid(alignment, corpus.phoneset.pause), "utf-8")
    # A build would otherwise take an earlier run's labels for an utterance that has since been found wrong.
    stale = {_path(folder, fault.utterance) for fault in corpus.left_out if fault.utterance} - set(paths)
    removed = sorted(path for path in stale if written_as(path) == ALIGNED.name)
    for path in removed:
        path.unlink()
    return AlignedFiles(corpus, folder, written, sorted(kept), removed, sounds)


def _path(folder: Path, name: str) -> Path:
    return folder / (name.replace("/", "_") + _SUFFIX)


def _textgrid(alignment: Alignment, pause: str) -> str:
    """As other aligners write them: words first, and pauses as empty intervals."""
    assert alignment.words is not None
    labels = ["" if label == pause else label for label in alignment.phones.labels]
    tiers = {"words": alignment.words, "phones": replace(alignment.phones, labels=labels)}
    if alignment.punctuation and any(alignment.punctuation):
        tiers["punctuation"] = replace(alignment.words, labels=alignment.punctuation)
    return format_textgrid(tiers)


def _by_recording(corpus: Corpus) -> list[Alignment]:
    """An alignment for each recording, since Praat shows a TextGrid beside a whole sound file."""
    whole, parts, chapters = [], defaultdict(list), defaultdict(list)
    for one in corpus.usable_segments:
        if one.alignment and one.span:
            parts[one.recordings[0]].append((one.span[0], one.alignment))
        elif one.alignment:
            whole.append(one.alignment)
    for chapter in corpus.chapters:
        chapters[chapter.audio].append(chapter)
    stems = Counter([*(utterance_name(path.stem) for path in parts), *(one.name for one in whole)])
    for path, own in parts.items():
        name = utterance_name(path.stem)
        if stems[name] > 1:
            name = chapters[path][0].name if chapters[path] else own[0][1].name
        whole.append(_joined(name, own, audio_length(path)[0], chapters[path]))
    return whole


def _joined(
    name: str, parts: list[tuple[float, Alignment]], seconds: float, chapters: list[Chapter]
) -> Alignment:
    """The segments of a recording, each with its start. What lies between is unaligned, or a chapter's pause."""
    phones: list[tuple[str, float, float]] = []
    words: list[tuple[str, float, float]] = []
    punctuation: list[str] = []

    def fill_up_to(time: float) -> float:
        reached = phones[-1][2] if phones else 0.0
        if time > reached + ROUNDING:
            is_silent = any(chapter.is_silent(reached, time) for chapter in chapters)
            phones.append(("" if is_silent else UNALIGNED, reached, time))
            words.append(("" if is_silent else "<unk>", reached, time))
            punctuation.append("")
        return reached

    for start, alignment in sorted(parts, key=lambda part: part[0]):
        reached = fill_up_to(start)
        punctuation += alignment.punctuation or [""] * len(alignment.words or ())
        # Where padded segments overlap, the earlier one keeps the time.
        for rows, tier in ((phones, alignment.phones), (words, alignment.words)):
            rows += [
                (label, max(start + begin, reached), max(start + end, reached))
                for label, begin, end in (tier.rows() if tier else ())
            ]
    fill_up_to(seconds)
    return replace(
        parts[0][1], name=name, phones=Tier.of(phones), words=Tier.of(words), punctuation=punctuation
    )
