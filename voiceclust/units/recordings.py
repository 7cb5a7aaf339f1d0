"""Where a voice's recordings are. The voice holds no audio itself."""

import os
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

from voiceclust.errors import VoiceclustError
from voiceclust.formats.audio import audio_length
from voiceclust.formats.files import StrPath
from voiceclust.speech.corpus import Corpus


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

    def path(self, number: int) -> Path:
        """A recording's file, once it is known to be there and as long as it was."""
        paths = Path(self.folder, self.files[number]), Path(self.folder, Path(self.files[number]).name)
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
