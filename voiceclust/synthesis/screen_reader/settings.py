"""The settings that Speech Dispatcher sends before each message, in our terms."""

from collections.abc import Mapping
from dataclasses import dataclass

from voiceclust.synthesis.speech import FASTEST, MOST_SEMITONES, SLOWEST


@dataclass(frozen=True)
class Settings:
    rate: float = 1
    pitch: float = 0  # semitones
    gain: float = 1
    punctuation: str = "none"  # or some, most, all: how much of it is named
    capitals: str = "none"  # or spell, icon: how a capital letter is announced
    is_spelling: bool = False
    voice: str = ""
    language: str = ""

    @classmethod
    def of(cls, sent: Mapping[str, str]) -> "Settings":
        """The server's numbers run from -100 to 100. A volume of 100 is the synthesiser's own.

        >>> settings = Settings.of({"rate": "100", "pitch": "-50", "volume": "0"})
        >>> settings.rate, settings.pitch, settings.gain
        (3.0, -3.0, 0.5)
        """

        def share(name: str, default: int = 0) -> float:
            return max(-100, min(int(sent.get(name, default)), 100)) / 100

        speed = share("rate")
        return cls(
            rate=FASTEST**speed if speed > 0 else SLOWEST**-speed,
            pitch=share("pitch") * MOST_SEMITONES,
            gain=(share("volume", 100) + 1) / 2,
            punctuation=sent.get("punctuation_mode", "none"),
            capitals=sent.get("cap_let_recogn", "none"),
            is_spelling=sent.get("spelling_mode") == "on",
            voice=sent.get("synthesis_voice", ""),
            language=sent.get("language", ""),
        )
