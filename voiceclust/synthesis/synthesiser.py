"""The one interface that every kind of voice offers to `speak`, `evaluate` and the servers."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from voiceclust.speech.phoneset import PhoneSet
from voiceclust.speech.utterance import Utterance
from voiceclust.synthesis.plan import Plan, SpeechSettings
from voiceclust.synthesis.speech import Speech

if TYPE_CHECKING:
    from voiceclust.durations.model import DurationModel
    from voiceclust.text.front_end import FrontEnd


class Synthesiser(ABC):
    """Turns plans into sound."""

    path: Path | None  # The voice's file, for messages.
    sample_rate: int
    phoneset: PhoneSet
    phones: Collection[str]  # Those that its corpus had.
    # The user's own features that it knows, each with its named values where those are known.
    own_features: Mapping[str, Collection[str] | None]
    sound_digests: Collection[str]  # Of the recordings that it learned from.
    sound_options: Mapping[str, Any]  # The `SoundOptions` with which those were analysed.
    joins_recordings: bool  # If not, it generates its sound, and the options about recordings do not apply.

    @property
    @abstractmethod
    def front_end(self) -> "FrontEnd | None":
        """What turns text into its phones, or None if it speaks only labels."""

    @property
    def durations(self) -> "DurationModel | None":
        """The duration model that was packed with it."""
        return None

    @abstractmethod
    def needs_edge_pauses(self, utterance: Utterance) -> bool:
        """Whether these labels must be given a pause at each end that lacks one."""

    @abstractmethod
    def render(self, plan: Plan, settings: SpeechSettings) -> Iterator[Speech]:
        """The plan's sound, in one piece or more. Each is made only when it is asked for."""

    def prepare(self) -> None:
        """Do now what the first words would otherwise have to wait for."""
        if self.front_end is not None:
            self.front_end.prepare()

    def preload(self) -> None:  # noqa: B027 - A voice that generates its sound has none to read.
        """Read its recorded sound now. This can take seconds, and suits a process that will speak for long."""

    def candidate_distances(
        self, held_out: Iterable[tuple[Utterance, np.ndarray]], count: int
    ) -> list[np.ndarray]:
        """For each unit of some utterances, given with their frames, the distances in dB to its first candidates."""
        return []
