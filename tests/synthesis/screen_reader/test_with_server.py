"""The real Speech Dispatcher, on a private socket, with a pipe in place of a sound card."""

import os
import select
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import pytest
import soundfile

from tests.support import peer
from voiceclust import speak
from voiceclust.synthesis.screen_reader.install import add_to_speechd

TEXT = "Dr. Lee paid 35 dollars, and left. Fish and chips are good!"
LONG = "The quick brown fox jumps over the lazy dog. " * 16
PATIENCE = 60  # seconds
SERVERS_GAIN = np.float32(0.925)  # it plays through ALSA at 85, on its scale from -100 to 100


class Server:
    def __init__(self, home, voice, settings=""):
        self.home, self.socket = home, home / "socket"
        os.mkfifo(home / "card")
        self.card = os.open(home / "card", os.O_RDWR)  # sound waits in the pipe until a test takes it
        (home / "alsa.conf").write_text(
            f'pcm.card {{ type file; slave.pcm {{ type null }}; file "{home}/card"; format raw }}'
        )
        user_file = home / ".config/speech-dispatcher/speechd.conf"
        user_file.parent.mkdir(parents=True)
        user_file.write_text(
            'AudioOutputMethod "alsa"\nAudioALSADevice "card"\nDefaultVolume 100\n'
            f'SymbolsPreproc "char"\nSymbolsPreprocFile "symbols.dic"\n{settings}'
        )
        # Another module of the user's. The server finds it unless the settings name modules.
        other = home / ".local/libexec/speech-dispatcher-modules/sd_other"
        add_to_speechd(voice, home=home)
        other.write_text(
            f"#!/bin/sh\nexec {other.parent}/sd_voiceclust {user_file.parent}/modules/voiceclust.conf"
        )
        other.chmod(0o755)
        (home / "no-modules").mkdir()
        self.environment = {
            "PATH": os.environ["PATH"],
            "HOME": str(home),
            "LANG": "C.UTF-8",
            "XDG_RUNTIME_DIR": str(home),
            "ALSA_CONFIG_PATH": str(home / "alsa.conf"),
            "SPEECHD_ADDRESS": f"unix_socket:{self.socket}",
            "SPEECHD_CMD": "/bin/false",  # a client may start no server of its own
            "VOICECLUST_CACHE": os.environ["VOICECLUST_CACHE"],
        }
        places = ["-S", self.socket, "-P", home / "pid", "-L", home, "-m", home / "no-modules"]
        command = [peer("speech-dispatcher"), "-s", "-t", "0", "-c", "unix_socket", *places]
        self.process = subprocess.Popen(command, env=self.environment)

    def __enter__(self):
        deadline = time.monotonic() + PATIENCE
        while not self.socket.exists() and self.process.poll() is None and time.monotonic() < deadline:
            time.sleep(0.05)
        return self

    def __exit__(self, *_):
        self.process.kill()  # its modules end when their input does
        self.process.wait()
        os.close(self.card)

    def play_until(self, is_done, seconds_a_block=0):
        sound, deadline = b"", time.monotonic() + PATIENCE
        while True:
            assert time.monotonic() < deadline
            was_done = is_done()
            if select.select([self.card], [], [], 0.02)[0]:
                sound += os.read(self.card, 4096)
                time.sleep(seconds_a_block)
            elif was_done:
                return np.frombuffer(sound, "<i2")

    def say(self, *arguments):
        command = [peer("spd-say"), "-w", "-o", "voiceclust", "-l", "en", *arguments]
        with subprocess.Popen(command, env=self.environment) as client:
            try:
                sound = self.play_until(lambda: client.poll() is not None)
            finally:
                client.kill()
        assert client.returncode == 0
        return sound

    def listed(self, flag):
        command = [peer("spd-say"), "-o", "voiceclust", flag]
        return subprocess.check_output(command, env=self.environment, text=True, timeout=PATIENCE).split()


class Client:
    """Speaks SSIP, as a screen reader does."""

    def __init__(self, server):
        self.server, self.heard = server, ""
        self.socket = socket.socket(socket.AF_UNIX)
        self.socket.connect(str(server.socket))
        self.send("SET self CLIENT_NAME a:b:c", "SET self OUTPUT_MODULE voiceclust", "SET self LANGUAGE en")
        self.send("SET self NOTIFICATION all on")

    def send(self, *lines):
        self.socket.sendall("".join(f"{line}\r\n" for line in lines).encode())

    def has_heard(self, text, times=1):
        while select.select([self.socket], [], [], 0)[0] and (data := self.socket.recv(1 << 16)):
            self.heard += data.decode()
        return self.heard.count(text) >= times

    def wait_for(self, text, times=1):
        """Without playing anything."""
        while not self.has_heard(text, times):
            assert select.select([self.socket], [], [], PATIENCE)[0], self.heard

    def play_until(self, text, times=1, seconds_a_block=0):
        return self.server.play_until(lambda: self.has_heard(text, times), seconds_a_block)


@pytest.fixture(scope="module")
def server(demo_voice):
    # A socket's path must be short.
    with tempfile.TemporaryDirectory() as home, Server(Path(home), demo_voice) as server:
        yield server


@pytest.fixture
def client(server):
    client = Client(server)
    with client.socket:
        yield client


@pytest.fixture
def spoken(demo_voice, tmp_path):
    def samples(text, **options):
        speak(demo_voice, text=text, output=tmp_path / "spoken.wav", **options)
        return (soundfile.read(tmp_path / "spoken.wav", dtype="int16")[0] * SERVERS_GAIN).astype(np.int16)

    return samples


def assert_same(played, expected):
    """But for rounding, and for the silence at the end, which a character or key lacks."""
    assert len(np.trim_zeros(expected, "b")) <= len(played) <= len(expected)
    assert expected.any() and np.abs(played - expected[: len(played)].astype(int)).max() <= 1


def test_spd_say_plays_what_speak_gives(server, spoken):
    assert_same(server.say(TEXT), spoken(TEXT))
    assert_same(server.say("-r", "100", "-p", "-50", TEXT), spoken(TEXT, rate=6, pitch=-3))
    assert_same(server.say("-r", "2", "-p", "10", TEXT), spoken(TEXT))  # These are Orca's defaults.


def test_volume(server, spoken):
    loudness = [
        np.linalg.norm(sound.astype(float)) for sound in (server.say("-i", "-50", TEXT), spoken(TEXT))
    ]
    assert loudness[0] / loudness[1] == pytest.approx(0.25, abs=0.001)


def test_characters_keys_punctuation_and_nothing(server, spoken):
    assert_same(server.say("-c", "b"), spoken("bee"))
    assert_same(server.say("-k", "enter"), spoken("enter"))
    assert_same(server.say("-m", "all", "one, two"), spoken("one comma, two"))
    assert not server.say(" ").any()


def test_the_users_other_modules_stay(server, demo_voice):
    assert {"voiceclust", "other"} <= set(server.listed("-O"))
    assert server.listed("-L")[-3:] == ["demo", "en", "none"]
    settings = 'AddModule "other" "sd_other" "other.conf"'
    with tempfile.TemporaryDirectory() as home, Server(Path(home), demo_voice, settings) as second:
        assert {"voiceclust", "other"} <= set(second.listed("-O"))


def test_rapid_cancel_and_speak_leaves_only_the_last_message(client, spoken):
    whole = len(spoken(LONG))
    for number in range(1, 11):
        client.send("SPEAK", LONG, ".")
        client.wait_for("701 BEGIN", number)
        client.send("CANCEL self")
        assert len(client.play_until("703 CANCELED", number)) < whole / 2
    client.send("SPEAK", "Good morning.", ".")
    assert_same(client.play_until("702 END"), spoken("Good morning."))


def test_marks_reach_the_client(client, spoken):
    ssml = '<speak><mark name="one"/>Good <mark name="two"/>morning.</speak>'
    client.send("SET self SSML_MODE on", "SPEAK", ssml, ".")
    assert_same(client.play_until("702 END"), spoken("Good morning."))
    assert 0 < client.heard.index("700-one") < client.heard.index("700-two")


def test_a_pause_in_the_last_sentence_does_not_hang(client, spoken):
    """A pause at a sentence's end is tested on the module alone: the server misses it if the card has taken all
    the sound that there is, as this pipe does and no real card would."""
    text = LONG.replace(".", ",")
    client.send("SET self SSML_MODE on", "SPEAK", f"<speak>{text}</speak>", ".")
    client.wait_for("701 BEGIN")
    client.send("PAUSE self")
    client.wait_for("211 OK PAUSED")
    before = client.play_until("703 CANCELED", seconds_a_block=0.03)
    client.send("RESUME self")
    after = client.play_until("702 END")
    assert len(before) < len(after) / 2
    assert_same(after, spoken(text))
