"""Speech Dispatcher's protocol for output modules, of version 0.11 and later, in which the server plays the sound.

Commands come as lines. A reply or an event is lines that begin with a code, and all but the last have `-` after it.
One thread does everything: between any two short blocks of sound, it looks for a command.
"""

import gc
import logging
import os
import select
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np

from voiceclust.errors import VoiceclustError
from voiceclust.formats.audio_output import as_16_bit
from voiceclust.synthesis.screen_reader.narration import (
    UNREADABLE_HERTZ,
    Event,
    Narrator,
    Settings,
)
from voiceclust.synthesis.screen_reader.voice_list import ListedVoice, choose_voice, read_voice_list
from voiceclust.synthesis.speaking import warmed_up
from voiceclust.synthesis.speech import SpokenMark
from voiceclust.synthesis.synthesiser import Synthesiser
from voiceclust.text.ssml.reader import read_ssml
from voiceclust.text.ssml.script import Script

_MESSAGES = ("SPEAK", "CHAR", "KEY", "SOUND_ICON")
_BLOCK_SECONDS = 0.05
_SERVERS_MARK = "__spd_"  # it puts one after each sentence, and can resume only from these
_SOUND_ICONS = Path("/usr/share/sounds/sound-icons")
_DEBUG_LEVEL = 5  # of the server's log, at which it records the messages too

_log = logging.getLogger(__package__)


class OutputModule:
    """Serves one server until it quits.

    Args:
        voice_list: the configuration file.
        commands: the file descriptor that the server writes to.
        replies: what the server reads.
    """

    def __init__(self, voice_list: Path, commands: int, replies: BinaryIO):
        self._voice_list, self._commands, self._replies = voice_list, commands, replies
        self._lines: deque[bytes] = deque()
        self._unfinished_line = b""
        self._voices: dict[ListedVoice, Synthesiser] = {}
        self._sent_settings: dict[str, str] = {}
        self._settings = Settings()
        self._message: Iterator[bytes] | None = None  # the events that are still to be sent
        self._is_pausing = False
        self._servers_marks_left = 0

    def run(self) -> None:
        logging.basicConfig(format="%(asctime)s %(message)s")
        while True:
            if self._message is None or self._lines or select.select([self._commands], [], [], 0)[0]:
                command = self._line()
                self._obey(command)
                if command == "QUIT":
                    return
            elif (event := next(self._message, None)) is None:
                self._message = None
            else:
                self._send(event)

    def _obey(self, command: str) -> None:
        if command in _MESSAGES:
            self._reply("202 OK RECEIVING MESSAGE")
            text = "\n".join(self._block())
            self._reply("200 OK SPEAKING", "701 BEGIN")
            self._message, self._is_pausing = self._events(command, text), False
            self._servers_marks_left = text.count(f'<mark name="{_SERVERS_MARK}')
        elif command == "PAUSE" and self._servers_marks_left:
            self._is_pausing = True
        elif command in ("STOP", "PAUSE"):
            # The server pauses only at one of its marks, and after the last it would wait for ever. Told of a
            # stop, it still keeps the message to resume.
            if self._message is not None:
                self._message = None
                self._reply("703 STOP")
        elif command == "SET":
            self._set()
        elif command == "INIT":
            self._open_voices()
        elif command == "AUDIO":
            self._reply("207 OK RECEIVING AUDIO SETTINGS")
            if self._values().get("audio_output_method") == "server":
                self._reply("203 OK AUDIO INITIALIZED")
            else:
                self._reply("300-voiceclust needs Speech Dispatcher 0.11 or later", "300 MODULE ERROR")
        elif command == "LOGLEVEL":
            self._reply("207 OK RECEIVING LOGLEVEL SETTINGS")
            is_debugging = self._values().get("log_level") == str(_DEBUG_LEVEL)
            _log.setLevel(logging.DEBUG if is_debugging else logging.WARNING)
            self._reply("203 OK LOGLEVEL SET")
        elif command.startswith("LIST VOICES"):
            self._list_voices(*command.lower().split()[2:3])
        elif command.startswith("DEBUG"):
            self._reply("200 OK DEBUGGING")
        elif command == "QUIT":
            self._reply("210 OK QUIT")
        else:
            self._reply("300 ERR UNKNOWN COMMAND")

    def _open_voices(self) -> None:
        """With no voice the module fails, so that the server falls back on another and the user still has speech."""
        faults = []
        try:
            voices = read_voice_list(self._voice_list)
        except VoiceclustError as error:
            voices, faults = [], [str(error)]
        for listed in voices:
            try:
                self._voices[listed] = warmed_up(listed.file)
            except VoiceclustError as error:
                faults.append(str(error))
        for fault in faults:
            _log.error("%s", fault)
        if self._voices:
            gc.freeze()  # so that no collection of all that was loaded delays a message
            self._reply(f"299-voices: {len(self._voices)}", "299 OK LOADED SUCCESSFULLY")
        else:
            causes = faults or [f"{self._voice_list} lists no voice"]
            self._reply(*(f"399-{cause}" for cause in causes), "399 ERR CANT INIT MODULE")

    def _list_voices(self, language: str = "") -> None:
        rows = [
            f"200-{voice.name}\t{voice.language}\tnone"
            for voice in self._voices
            if language in ("", voice.language.lower(), voice.language.lower().partition("-")[0])
        ]
        self._reply(*rows, "200 OK VOICE LIST SENT" if rows else "304 CANT LIST VOICES")

    def _set(self) -> None:
        self._reply("203 OK RECEIVING SETTINGS")
        sent = self._sent_settings | self._values()
        try:
            self._settings, self._sent_settings = Settings.of(sent), sent
        except ValueError:
            self._reply("303 ERROR INVALID PARAMETER OR VALUE")
        else:
            self._reply("203 OK SETTINGS RECEIVED")

    def _events(self, kind: str, text: str) -> Iterator[bytes]:
        """All that follows a message's BEGIN."""
        settings = self._settings
        listed = choose_voice(list(self._voices), settings.voice, settings.language)
        narrator = Narrator(self._voices[listed], settings, listed.language.lower().partition("-")[0] == "en")
        if kind == "SOUND_ICON" and text in map(os.path.basename, _SOUND_ICONS.glob("*")):
            yield _encoded(f"706-{_SOUND_ICONS / text}", "706 ICON")
        else:
            for event in _narrated(narrator, kind, text):
                if not isinstance(event, SpokenMark):
                    yield from _audio_events(event * settings.gain, narrator.voice.sample_rate)
                    continue
                yield _encoded(f"700-{event.name}", "700 INDEX MARK")
                if event.name.startswith(_SERVERS_MARK):
                    self._servers_marks_left -= 1
                    if self._is_pausing:
                        yield self._last("704 PAUSE")
        yield self._last("703 STOP" if self._is_pausing else "702 END")

    def _last(self, event: str) -> bytes:
        """Ends the message at once, since a STOP that is already on its way must not get a second ending."""
        self._message = None
        return _encoded(event)

    def _line(self) -> str:
        while not self._lines:
            if not (data := os.read(self._commands, 1 << 16)):
                raise EOFError
            *lines, self._unfinished_line = (self._unfinished_line + data).split(b"\n")
            self._lines += lines
        return self._lines.popleft().decode(errors="replace")

    def _block(self) -> list[str]:
        """The lines up to a lone dot. The server doubles any other dot that begins a line."""
        return [line.removeprefix(".") for line in iter(self._line, ".")]

    def _values(self) -> dict[str, str]:
        return {name: value for name, _, value in (line.partition("=") for line in self._block())}

    def _reply(self, *lines: str) -> None:
        self._send(_encoded(*lines))

    def _send(self, data: bytes) -> None:
        self._replies.write(data)
        self._replies.flush()


def _narrated(narrator: Narrator, kind: str, text: str) -> Iterator[Event]:
    try:
        if kind == "SPEAK":
            # The server wraps plain text in SSML too, so its lines still count.
            yield from narrator.read(read_ssml(text, keeps_lines=True))
        elif kind == "SOUND_ICON":
            yield from narrator.read(Script.of_text(text.replace("_", " ")))
        elif text:
            yield from narrator.key(text) if kind == "KEY" else narrator.character(text)
    except Exception:  # whatever one message does, the user needs the next
        _log.exception("a message could not be spoken")
        yield narrator.tone(UNREADABLE_HERTZ)


def _encoded(*lines: str) -> bytes:
    """A line break in a mark's name, say, would end the line early."""
    return "".join(line.replace("\n", " ").replace("\0", " ") + "\n" for line in lines).encode(
        errors="replace"
    )


def _audio_events(samples: np.ndarray, sample_rate: int) -> Iterator[bytes]:
    """Each block is one line, so its line feeds are escaped as in HDLC: 0x7D, then the byte with bit 5 flipped."""
    length = round(_BLOCK_SECONDS * sample_rate)
    for start in range(0, len(samples), length):
        block = as_16_bit(samples[start : start + length])
        fields = {
            "bits": 16,
            "num_channels": 1,
            "sample_rate": sample_rate,
            "num_samples": len(block),
            "big_endian": 0,
        }
        header = _encoded(*(f"705-{name}={value}" for name, value in fields.items()))
        escaped = block.tobytes().replace(b"\x7d", b"\x7d\x5d").replace(b"\x0a", b"\x7d\x2a")
        yield header + b"705-AUDIO\0" + escaped + b"\n705 AUDIO\n"
