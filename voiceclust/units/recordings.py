"""Where a voice's recordings are. The voice holds no audio itself."""

import os
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

from voiceclust.corpus.reading import Corpus
from voiceclust.errors import VoiceclustError
from voiceclust.formats.audio import AUDIO_SUFFIXES, audio_length, is_synthetic
from voiceclust.formats.files import StrPath, check_writable


@dataclass(frozen=True)
class Recordings:
    folder: str
    names: list[str]
    files: list[str]  # relative to the folder
    seconds: list[float]
    rate: int  # the commonest
    is_festvox: bool

    @classmethod
    def of(cls, corpus: Corpus, lengths: list[tuple[float, int]]) -> "Recordings":
        names = [utterance.name for utterance in corpus.utterances]
        files = [Path(os.path.relpath(corpus.audio[name], corpus.folder)).as_posix() for name in names]
        rate = Counter(rate for _, rate in lengths).most_common(1)[0][0]
        is_festvox = (corpus.folder / "festvox").is_dir()
        return cls(str(corpus.folder), names, files, [seconds for seconds, _ in lengths], rate, is_festvox)

    def moved_to(self, folder: StrPath | None) -> "Recordings":
        return self if folder is None else replace(self, folder=str(Path(folder).absolute()))

    def spare(self, output: Path) -> None:
        """Refuse to write over a recording of the voice, or a held-out one beside them."""
        if (
            not output.is_file()
            or output.resolve().suffix.lower() not in AUDIO_SUFFIXES
            or is_synthetic(output)
        ):
            return
        places = {path for number in range(len(self.files)) for path in self._places(number)}
        check_writable(output, places)
        if output.parent.resolve() in {
            folder.resolve() for folder in {path.parent for path in places if path.exists()}
        }:
            raise VoiceclustError("is a recording in the voice's corpus; choose another name", output)

    def _places(self, number: int) -> list[Path]:
        """Where a recording may be."""
        file = Path(self.files[number])
        # As in relpath, `..` goes by the names and not through a link.
        return [Path(os.path.normpath(self.folder / file)), self.folder / file, Path(self.folder, file.name)]

    def path(self, number: int) -> Path:
        """A recording's file, once it is known to be there and as long as it was."""
        paths = self._places(number)
        path = next((path for path in paths if path.is_file()), None)
        if path is None:
            raise VoiceclustError(
                "this recording of the voice is gone; give the corpus's new folder with --audio "
                "(to evaluate, --voice-audio; to open_voice, audio=)",
                paths[0],
            )
        if abs((seconds := audio_length(path)[0]) - self.seconds[number]) > 0.01:
            raise VoiceclustError(
                f"lasts {seconds:.2f} s, but {self.seconds[number]:.2f} s when the voice was built; build it again",
                path,
            )
        return path
