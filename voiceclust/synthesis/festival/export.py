"""Writing the Festival voice: its definition, and the packed voice that makes its sound."""

from importlib.resources import files
from pathlib import Path
from string import Template

from voiceclust.formats.festival.voice_script import folder_finder, identifier
from voiceclust.formats.files import StrPath, atomic_folder, check_writable, write_text
from voiceclust.formats.protection import FESTIVAL_EXPORT
from voiceclust.synthesis.festival.front_ends import choose_analysis
from voiceclust.synthesis.festival.server import TEXT, UTTERANCE
from voiceclust.synthesis.packing.pack import pack
from voiceclust.units.export.sound import refuse_the_corpus
from voiceclust.units.voice import Voice, packed_kind


def export_with_engine(
    voice: Voice, folder: StrPath, name: str, *, front_end: StrPath | None = None
) -> list[Path]:
    """Write festvox/NAME_voiceclust.scm and voiceclust/NAME.voice, and return the two.

    The name ends as Festvox's do, in the kind of synthesis, so the voice can stand beside the folder's others.
    """
    folder, stem = Path(folder).absolute(), identifier(name)
    name, voice_file = f"{stem}_voiceclust", f"voiceclust/{stem}.voice"
    if not voice.recordings.is_festvox:
        refuse_the_corpus(voice.recordings, folder)
    check_writable(folder / voice_file, packed_kind(voice))
    analysis = choose_analysis(voice, name, folder, front_end)
    request, save = (UTTERANCE, "utt.save") if analysis.gives_phones else (TEXT, f"{name}::save_text")
    script = Template(files(__package__).joinpath("voice.scm").read_text(encoding="utf-8")).substitute(
        name=name,
        folder_finder=folder_finder(name),
        voice_file=voice_file,
        request=request,
        save=save,
        front_end=analysis.scheme,
        language=analysis.language,
    )
    definition = f"festvox/{name}.scm"
    with atomic_folder(folder, FESTIVAL_EXPORT) as partial:
        write_text(partial / definition, script)
        pack(voice, partial / voice_file)
    return [folder / definition, folder / voice_file]
