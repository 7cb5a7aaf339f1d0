"""What every kind of saved model can do, sent to the package that knows the kind."""

from pathlib import Path

from voiceclust.errors import VoiceclustError
from voiceclust.executor import Executor
from voiceclust.formats.files import StrPath
from voiceclust.formats.model_file import ModelFile


def export(
    target: str,
    model: StrPath,
    folder: StrPath,
    *,
    name: str | None = None,
    audio: StrPath | None = None,
    executor: Executor | None = None,
) -> list[Path]:
    """Write a saved model for `festival` or `flite`, and return the main files.

    They are called `name`, or as the model's file is. `audio` is a voice's corpus, if it has moved.
    """
    if target not in ("festival", "flite"):
        raise VoiceclustError(f"cannot export for {target!r}; there are festival and flite")
    kind, name = ModelFile(model).kind, name or Path(model).stem
    if kind == "voice":
        from voiceclust.units.export import festival, flite
        from voiceclust.units.voice import open_voice

        voice = open_voice(model, audio=audio)
        if target == "flite":
            return flite.export_flite(voice, folder, name)
        return festival.export_festival(voice, folder, name, executor=executor)
    if target == "flite":
        raise VoiceclustError(f"is a {kind} model; only a voice can be exported for Flite", model)
    if kind == "durations":
        from voiceclust import durations

        return durations.export_festival(model, folder, name=name)
    from voiceclust.tabular.export import export_festival

    return export_festival(model, folder, name=name)
