"""Exporting any saved model, by way of the package that knows its kind."""

import os
import warnings
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from voiceclust.errors import VoiceclustError
from voiceclust.executor import Executor
from voiceclust.formats.files import KEPT_SUFFIX, StrPath
from voiceclust.formats.model_file import ModelFile, is_htsvoice

if TYPE_CHECKING:
    from voiceclust.units.voice import Voice

TARGETS = ("festival", "flite")
ENGINES = ("festival", "voiceclust")

_VOICE, _HTS_VOICE = "voice", "htsvoice"
_PLACES = ("", "festival/*/", "*/", "*-flite/**/")  # where in its folder an export writes
_NAMED_FILES = 4


def export(
    target: str,
    model: "Voice | StrPath",
    folder: StrPath,
    *,
    name: str | None = None,
    engine: str = "festival",
    front_end: StrPath | None = None,
    audio: StrPath | None = None,
    executor: Executor | None = None,
) -> list[Path]:
    """Write a model for Festival or Flite, and return the main files.

    Args:
        target: "festival" or "flite". Flite takes only a voice.
        model: a `Voice`, or the file of a voice, an .htsvoice, a duration model, or a C4.5 or CART tree.
        folder: where to write. A file of someone else's that is replaced there is kept beside the new one.
        name: what the files are called; by default as the model's file is, or else "voice".
        engine: what makes a voice's sound in Festival: "festival", or "voiceclust", which sounds as `speak` does.
        front_end: for the engine "voiceclust", the Festival voice that analyses the text, by name or as its file.
        audio: a voice's corpus, if it has moved.
        executor: the workers that write a voice's recordings.
    """
    _check_options(target, engine, front_end)
    kept_before = _kept_files(folder)
    paths = _export(target, model, folder, name, engine, front_end, audio, executor)
    if kept := sorted(_kept_files(folder) - kept_before):
        more = f", and {len(kept) - _NAMED_FILES:,} more" if len(kept) > _NAMED_FILES else ""
        warnings.warn(
            f"kept what it replaced as {', '.join(map(str, kept[:_NAMED_FILES]))}{more}", stacklevel=3
        )
    return paths


def _kept_files(folder: StrPath) -> set[Path]:
    return {path for place in _PLACES for path in Path(folder).glob(f"{place}*{KEPT_SUFFIX}*")}


def _export(
    target: str,
    model: "Voice | StrPath",
    folder: StrPath,
    name: str | None,
    engine: str,
    front_end: StrPath | None,
    audio: StrPath | None,
    executor: Executor | None,
) -> list[Path]:
    if isinstance(model, str | os.PathLike):
        kind = _HTS_VOICE if is_htsvoice(model) else ModelFile(model).kind
        if kind != _VOICE:
            return _export_other(target, model, kind, folder, name or Path(model).stem, engine)
    voice = _opened(model, audio)
    name = name or (voice.path.stem if voice.path else _VOICE)
    if target == "flite":
        from voiceclust.units.export.flite.folder import export_flite

        return export_flite(voice, folder, name, executor=executor)
    if engine == "voiceclust":
        from voiceclust.synthesis.festival.export import export_with_engine

        return export_with_engine(voice, folder, name, front_end=front_end)
    from voiceclust.units.export.festival import export_festival

    return export_festival(voice, folder, name, executor=executor)


def _check_options(target: str, engine: str, front_end: StrPath | None) -> None:
    if target not in TARGETS:
        raise VoiceclustError(f"cannot export for {target!r}; there are {' and '.join(TARGETS)}")
    if engine not in ENGINES:
        raise VoiceclustError(f"there is no engine {engine!r}; there are {' and '.join(ENGINES)}")
    if engine == "voiceclust" and target == "flite":
        raise VoiceclustError("Flite makes its own sound; --engine is for Festival")
    if front_end is not None and engine != "voiceclust":
        raise VoiceclustError("--front-end needs --engine voiceclust")


def _opened(voice: "Voice | StrPath", audio: StrPath | None) -> "Voice":
    from voiceclust.units.voice import Voice, open_voice

    if isinstance(voice, str | os.PathLike):
        return open_voice(voice, audio=audio)
    if not isinstance(voice, Voice):
        raise VoiceclustError(f"cannot export an open {type(voice).__name__}; save it, and give its file")
    return voice if audio is None else replace(voice, recordings=voice.recordings.moved_to(audio))


def _export_other(
    target: str, model: StrPath, kind: str, folder: StrPath, name: str, engine: str
) -> list[Path]:
    what = "an .htsvoice" if kind == _HTS_VOICE else f"a {kind} model"
    if target == "flite":
        raise VoiceclustError(f"is {what}; only a voice from `build` can be exported for Flite", model)
    if engine == "voiceclust":
        raise VoiceclustError(f"is {what}; --engine is for a voice from `build`", model)
    if kind == _HTS_VOICE:
        from voiceclust.tying import festival

        return festival.export_festival(model, folder, name=name)
    if kind == "durations":
        from voiceclust import durations

        return durations.export_festival(model, folder, name=name)
    from voiceclust.tabular.export import export_festival
    from voiceclust.tabular.model import KINDS

    if kind not in KINDS:
        raise VoiceclustError(f"is {what}, which cannot be exported for Festival", model)
    return export_festival(model, folder, name=name)
