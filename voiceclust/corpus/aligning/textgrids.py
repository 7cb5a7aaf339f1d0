"""A corpus's transcripts, aligned and written as TextGrids."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Unpack

from voiceclust.corpus.checking.corpus_fit import require_fitting_labels
from voiceclust.corpus.corpus import Corpus
from voiceclust.corpus.faults import Fault, some_of
from voiceclust.corpus.options import CorpusOptions
from voiceclust.corpus.reading import as_corpus
from voiceclust.errors import VoiceclustError, counted
from voiceclust.formats.alignment import Alignment
from voiceclust.formats.files import StrPath, atomic_folder, check_writable
from voiceclust.formats.labels.praat import format_textgrid
from voiceclust.formats.protection import ALIGNED, written_as

_SUFFIX = ".TextGrid"


@dataclass(frozen=True, eq=False)
class AlignedFiles:
    """What `align` did."""

    corpus: Corpus  # with the new alignments
    folder: Path
    written: list[Path]
    kept: list[Path]  # TextGrids that were there already, and that someone else wrote or has corrected
    removed: list[Path]  # those of an earlier run, for utterances that are now left out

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
        return "\n".join([*lines, f"wrote {counted(len(self.written), 'TextGrid')} to {self.folder}"])


def align(
    corpus: Corpus | StrPath,
    output: StrPath,
    **corpus_options: Unpack[CorpusOptions],
) -> AlignedFiles:
    """Align each recording with its transcript, and write a TextGrid with its words and phones.

    Args:
        corpus: a folder, or what `read_corpus(..., align=True)` gave. Labels in it count only as text.
        output: the folder for the TextGrids. One that `align` did not write, or that has been edited, stays.
        corpus_options: those of `read_corpus`, such as `only`, `language` and `workers`.
    """
    folder = Path(output)
    check_output_folder(folder)
    corpus, executor = as_corpus(corpus, corpus_options, align=True)
    if not corpus.alignments:
        raise VoiceclustError(
            "give align=True, and any language or lexicon, to read_corpus; or pass the folder"
        )
    require_fitting_labels(corpus, executor)

    paths = {alignment.name: _path(folder, alignment.name) for alignment in corpus.alignments}
    kept = {path for path in paths.values() if path.exists() and written_as(path) != ALIGNED.name}
    if len(kept) == len(paths):
        raise VoiceclustError("already has TextGrids that align did not write; choose another folder", output)
    with atomic_folder(folder, ALIGNED) as partial:
        for alignment in corpus.alignments:
            if paths[alignment.name] not in kept:
                _path(partial, alignment.name).write_text(
                    _textgrid(alignment, corpus.phoneset.pause), "utf-8"
                )
    # A build would otherwise take an earlier run's labels for an utterance that has since been found wrong.
    stale = {_path(folder, fault.utterance) for fault in corpus.left_out if fault.utterance} - {
        *paths.values()
    }
    removed = sorted(path for path in stale if written_as(path) == ALIGNED.name)
    for path in removed:
        path.unlink()
    return AlignedFiles(
        corpus, folder, [path for path in paths.values() if path not in kept], sorted(kept), removed
    )


def check_output_folder(folder: StrPath) -> None:
    """Refuse a folder that cannot take TextGrids, before the long work."""
    check_writable(Path(folder, _SUFFIX), ALIGNED)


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
