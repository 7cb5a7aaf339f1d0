"""Finding a corpus's label files, recordings and phone set in a folder as its owner has it."""

import os
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from voiceclust.errors import VoiceclustError
from voiceclust.formats.audio import AUDIO_SUFFIXES
from voiceclust.formats.labels.any_format import LABEL_SUFFIXES, plugin_suffixes

SUSPECTS_SUFFIX = ".suspects.TextGrid"  # what `check` writes is never read back as labels
_PHONESET_ENDINGS = ("phoneset.scm", "phoneset.csv", "phoneset.tsv")
_EVERYDAY_SUFFIXES = {*AUDIO_SUFFIXES, *LABEL_SUFFIXES, "", ".txt", ".wrd", ".md", ".voice"}
_NOT_CORPUS = ("__MACOSX", "$RECYCLE.BIN", "prompt-lab", "prompt-utt", "prompt-wav")


@dataclass(frozen=True)
class Layout:
    """Label files come best format first."""

    labels: list[Path]
    audio: list[Path]
    phoneset: Path | None
    kaldi: Sequence[Path] = ()  # wav.scp and utt2spk


def plain_name(text: str) -> str:
    """One spelling of a name, whichever way its file system keeps accents."""
    return unicodedata.normalize("NFC", text.encode(errors="surrogateescape").decode(errors="replace"))


def utterance_name(stem: str) -> str:
    """`x.wav.TextGrid` labels `x.wav`."""
    return plain_name(stem.rpartition(".")[0] or stem if stem.lower().endswith(AUDIO_SUFFIXES) else stem)


def _is_voice(folder: Path) -> bool:
    return (folder / "festvox").is_dir()


def _walk(top: Path, voices: list[Path]) -> list[Path]:
    """Files below `top`, but no hidden ones. Festival voices inside it are only listed in `voices`."""
    files: list[Path] = []
    seen = set()

    def refuse(error: OSError) -> None:
        if Path(error.filename).name != "lost+found":
            raise VoiceclustError(f"cannot be read: {error.strerror}", error.filename)

    for root, folders, names in os.walk(top, onerror=refuse, followlinks=True):
        here, real = Path(root), os.path.realpath(root)
        is_voice = here != top and (_is_voice(here) or (here / "festival/clunits").is_dir())
        if is_voice or real in seen:  # a link may lead back up
            voices += [here] * is_voice
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if name[0] != "." and name not in _NOT_CORPUS)
        files += [
            here / name for name in sorted(names) if name[0] != "." and not name.endswith(SUSPECTS_SUFFIX)
        ]
    return files


def _by_suffix(paths: Iterable[Path]) -> dict[str, list[Path]]:
    grouped = defaultdict(list)
    for path in paths:
        grouped[".ctm" if path.name == "ctm" else path.suffix.lower()].append(path)
    return grouped


def _with_suffixes(files: dict[str, list[Path]], suffixes: Iterable[str]) -> list[Path]:
    return [path for suffix in dict.fromkeys(suffixes) for path in files.get(suffix, ())]


def _label_files(files: dict[str, list[Path]]) -> list[Path]:
    added = plugin_suffixes() if files.keys() - _EVERYDAY_SUFFIXES else ()
    return _with_suffixes(files, (*added, *LABEL_SUFFIXES)) or _with_suffixes(files, [".txt"])


def _files_in(place: Path) -> dict[str, list[Path]]:
    return _by_suffix(_walk(place, []) if place.is_dir() else [])


def discover(folder: Path, labels: Path | None = None, audio: Path | None = None) -> Layout:
    """`labels` (a folder or one file) and `audio` (a folder) replace the search for each."""
    for place in filter(None, (folder, audio)):
        if not place.is_dir():
            raise VoiceclustError("is not a folder" if place.exists() else "no such folder", place)
    if labels is not None and not labels.exists():
        raise VoiceclustError("no such file or folder", labels)
    found = _festvox_layout(folder) if _is_voice(folder) else None
    if found is None:
        voices: list[Path] = []
        files = _by_suffix(paths := _walk(folder, voices))
        if len(voices) == 1 and not _with_suffixes(files, LABEL_SUFFIXES):
            found = _festvox_layout(voices[0])
        tables = [path for path in paths if path.name.lower().endswith(_PHONESET_ENDINGS)]
        phoneset = next((path for path in tables if path.parent == folder), None)
        kaldi = [path for path in paths if path.name in ("wav.scp", "utt2spk")]
        found = found or Layout(_label_files(files), _with_suffixes(files, AUDIO_SUFFIXES), phoneset, kaldi)
    chosen = found.labels
    if labels is not None:
        chosen = _label_files(_files_in(labels)) if labels.is_dir() else [labels]
    recordings = found.audio if audio is None else _with_suffixes(_files_in(audio), AUDIO_SUFFIXES)
    return Layout(chosen, recordings, found.phoneset, found.kaldi)


def _festvox_layout(folder: Path) -> Layout | None:
    labels = _files_in(folder / "festival/utts").get(".utt") or _files_in(folder / "lab").get(".lab")
    phonesets = (path for path in folder.glob("festvox/*phoneset.scm") if path.name[0] != ".")
    audio = _with_suffixes(_files_in(folder / "wav"), AUDIO_SUFFIXES)
    return Layout(labels, audio, min(phonesets, default=None)) if labels else None
