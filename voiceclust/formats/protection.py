"""What an output may not replace: the job's inputs, and any recording, label file or transcript of the user's."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

from voiceclust.errors import StrPath, VoiceclustError
from voiceclust.formats.origins import Origin, is_synthetic, origin_of

LABEL_SUFFIXES = (".utt", ".textgrid", ".eaf", ".phn", ".rec", ".mlf", ".ctm", ".lab", ".segs")
AUDIO_SUFFIXES = (".wav", ".flac", ".aiff", ".aif", ".sph", ".nist", ".au", ".ogg", ".opus", ".mp3")

_RECORDING, _LABELS, _TRANSCRIPT = "a recording", "a label file", "a transcript"
UNREAD_AUDIO_SUFFIXES = (".m4a", ".aac", ".wma", ".amr", ".raw", ".pcm", ".gsm", ".g722", ".caf", ".w64")
_TRANSCRIPT_NAMES = (
    "txt.done.data", "metadata.csv", "metadata.jsonl", "line_index.tsv", "validated.tsv",
    "text", "wav.scp", "utt2spk", "segments",
)  # fmt: skip
_AUDIO_STARTS = (b"RIFF", b"RF64", b"fLaC", b"OggS", b"NIST_1A", b".snd\0", b"ID3\3", b"ID3\4")
_LABEL_STARTS = (b'File type = "ooTextFile', b"ooBinaryFile", b"EST_File utterance", b"#!MLF!#")
_RENEWED_BY_THEIR_OWN = {
    Origin.ALIGNED: "holds labels that `align` made",
    Origin.PACKED: "is a packed voice, with recordings inside",
}

# The device and inode of each file that the present job has read; None outside a job.
_inputs: ContextVar[set[tuple[int, int]] | None] = ContextVar("inputs", default=None)


@contextmanager
def guarding_inputs() -> Iterator[None]:
    """Within this block, or a function that it decorates, no output replaces a file that has been read."""
    outer = _inputs.get()
    token = _inputs.set(set() if outer is None else outer)
    try:
        yield
    finally:
        _inputs.reset(token)


def note_inputs(*paths: StrPath) -> None:
    """Readers call this. Files that only a worker reads are noted by whoever hands them out."""
    if (inputs := _inputs.get()) is not None:
        inputs.update(_identities(paths))


def edit_in_place(*paths: StrPath) -> None:
    """Let the job replace files that it has read, because editing them is what the user asked for."""
    if (inputs := _inputs.get()) is not None:
        inputs.difference_update(_identities(paths))


def _identities(paths: Iterable[StrPath]) -> Iterator[tuple[int, int]]:
    """What stays the same under any name or link. A file that is not there cannot be lost."""
    for path in paths:
        with suppress(OSError, ValueError):
            status = os.stat(path)  # noqa: PTH116 - a corpus has many files
            yield status.st_dev, status.st_ino


def refuse_loss(path: StrPath, origin: Origin, inputs: Iterable[StrPath] = ()) -> None:
    """Raise an error if writing `path` would destroy something of the user's."""
    if not Path(path).is_file():
        return
    own = set(_identities([path]))
    if not own.isdisjoint(_identities(inputs)):
        raise VoiceclustError("is both an input and the output", path)
    written_as = origin_of(path)
    if written_as != origin and own & (_inputs.get() or set()):
        raise VoiceclustError("is both an input and the output", path)
    if written_as in _RENEWED_BY_THEIR_OWN and written_as != origin:
        raise VoiceclustError(f"{_RENEWED_BY_THEIR_OWN[written_as]}; choose another place", path)
    if written_as is None and (what := users_kind(Path(path))) and Path(path).stat().st_size:
        raise VoiceclustError(
            f"is {what} that voiceclust did not write, or that was changed since; "
            "choose another place, or delete it first",
            path,
        )


def users_kind(path: Path, content: Path | None = None) -> str | None:
    """What to call a file that looks like a recording, labels or a transcript, which cannot be made again.

    `content` is where its bytes are, if they have not yet reached `path`.
    """
    content, path = content or path, path.resolve()
    suffix = path.suffix.lower()
    with content.open("rb") as stream:
        head = stream.read(64)
    if suffix in AUDIO_SUFFIXES + UNREAD_AUDIO_SUFFIXES or head.startswith(_AUDIO_STARTS):
        return None if is_synthetic(content) else _RECORDING
    if head.startswith(b"PK") and _holds_sound(content):
        return "a packed voice"
    # Without its byte-order mark and zeros, ASCII in UTF-16 is plain ASCII.
    if suffix in (*LABEL_SUFFIXES, ".wrd") or head.replace(b"\0", b"").lstrip(
        b"\xef\xbb\xbf\xff\xfe"
    ).startswith(_LABEL_STARTS):
        return _LABELS
    if path.name in _TRANSCRIPT_NAMES or (suffix == ".txt" and _has_recording(path)):
        return _TRANSCRIPT
    return None


def _holds_sound(model: Path) -> bool:
    import zipfile

    with suppress(zipfile.BadZipFile), zipfile.ZipFile(model) as archive:
        return "sound.flac.npy" in archive.namelist()
    return False


def _has_recording(path: Path) -> bool:
    return any(path.with_suffix(form).exists() for one in AUDIO_SUFFIXES for form in (one, one.upper()))
