"""The module's side of the protocol, with this file as the server."""

import shutil
import subprocess
from contextlib import contextmanager

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from voiceclust import build, open_any_voice, speak
from voiceclust.synthesis.screen_reader.install import add_to_speechd

ENDINGS = ("702", "703", "704")
LONG = "The quick brown fox jumps over the lazy dog. "


class Module:
    def __init__(self, process, log):
        self.process, self.log = process, log

    def send(self, *lines):
        self.process.stdin.write("".join(f"{line}\n" for line in lines).encode())
        self.process.stdin.flush()

    def reply(self):
        """Its code, and what its lines but the last hold."""
        lines = []
        while (line := self.process.stdout.readline())[3:4] == b"-":
            lines.append(line[4:-1])
        assert line, "the module has ended"
        return line[:3].decode(), lines

    def start(self, text, kind="SPEAK", **values):
        usual = {"rate": 0, "spelling_mode": "off", "cap_let_recogn": "none", "punctuation_mode": "none"}
        self.send("SET", *(f"{name}={value}" for name, value in (usual | values).items()), ".")
        self.send(kind, *(f".{line}" if line.startswith(".") else line for line in text.split("\n")), ".")
        assert [self.reply()[0] for _ in range(5)] == ["203", "203", "202", "200", "701"]

    def finish(self):
        """The samples, the sample at which each mark came, and the code that ended the message."""
        sound, marks = bytearray(), {}
        while (reply := self.reply())[0] not in ENDINGS:
            code, lines = reply
            if code == "700":
                marks[lines[0].decode()] = len(sound) // 2
            else:
                first, *escaped = lines[-1].removeprefix(b"AUDIO\0").split(b"\x7d")
                block = first + b"".join(bytes([part[0] ^ 0x20]) + part[1:] for part in escaped)
                assert f"num_samples={len(block) // 2}".encode() in lines
                sound += block
        return np.frombuffer(sound, "<i2") / 32768, marks, reply[0]

    def say(self, text, kind="SPEAK", **values):
        self.start(text, kind, **values)
        samples, _, ending = self.finish()
        assert ending == "702"
        return samples


@contextmanager
def started(program, voice_list):
    log = program.with_name("log")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with log.open("w") as errors, subprocess.Popen([program, voice_list], stderr=errors, **pipes) as process:
        module = Module(process, log)
        module.send("INIT")
        yield module


@pytest.fixture(scope="module")
def module(demo_voice, tmp_path_factory):
    with started(*add_to_speechd(demo_voice, home=tmp_path_factory.mktemp("it's $a home"))[:2]) as module:
        assert module.reply()[0] == "299"
        yield module
        module.send("STOP", "QUIT")
        assert module.reply()[0] == "210"
    assert module.process.returncode == 0
    assert "Traceback" not in module.log.read_text()


@pytest.fixture(scope="module")
def spoken(demo_voice):
    voice = open_any_voice(demo_voice)
    return lambda text: speak(voice, text=text)


def is_same(samples, *parts):
    expected = np.concatenate(parts)
    return len(samples) == len(expected) and np.allclose(samples, expected, atol=1 / 32768)


def brief(speech):
    return np.trim_zeros(speech.samples, "b")


def hertz(tone):
    return np.abs(np.fft.rfft(tone, 16_000)).argmax()


@pytest.mark.parametrize(
    ("ssml", "text"),
    [
        ("<speak>Fish &amp; chips</speak>", "Fish & chips"),
        ('Dr.<mark name="__spd_0"/> Lee came.<mark name="__spd_1"/> Why?</speak>', "Dr. Lee came. Why?"),
        ("A heading\n.5 of it\n.\nAnd so\u00adft", "A heading\n.5 of it\n.\nAnd soft"),
        ('<voice name="x"><sub alias="world wide">WW</sub> web', "world wide web"),
        ('<speak>Good <sub alias="evening">morning. Come in.</speak>', "Good morning. Come in."),
        ('<prosody rate="quick">Good <phoneme ph="ɬ">morning</phoneme>', "Good morning"),
    ],
)
def test_the_sound_is_that_of_the_plain_text(module, spoken, ssml, text):
    assert is_same(module.say(ssml), spoken(text).samples)


def test_a_mark_comes_where_its_word_begins(module, spoken):
    words = ["Take", "21", "books,", "my", "friend.", "Go"]
    module.start("".join(f'<mark name="{word}"/>{word} ' for word in words) + '<mark name="end"/>')
    samples, marks, _ = module.finish()
    speech = spoken(" ".join(words))
    assert is_same(samples, speech.samples)
    assert list(marks) == [*words, "end"]
    for word, phone in [("books,", "B"), ("my", "M"), ("friend.", "F")]:
        start = speech.units.starts[speech.units.labels.index(phone)]
        assert marks[word] == pytest.approx(start * speech.rate, abs=2)
    assert marks["end"] == len(samples)


def test_ssml_sounds_as_it_does_in_speak(module, demo_voice):
    ssml = 'one<break time="250ms"/><prosody rate="slow">two <phoneme ph="θɹi">3</phoneme></prosody><break/>'
    assert is_same(module.say(ssml), speak(demo_voice, text=ssml, ssml=True).samples)


def test_a_tone_stands_for_a_word_that_cannot_be_read(module, spoken):
    samples, before, after = module.say("say 世界 again"), spoken("say").samples, spoken("again").samples
    tone = samples[len(before) : -len(after)]
    assert is_same(samples, before, tone, after)
    assert hertz(tone) == 330
    assert "could not be read" in module.log.read_text()
    assert "世界" not in module.log.read_text()


def test_characters_keys_and_spelling(module, spoken):
    b, c = brief(spoken("b")), brief(spoken("c"))
    assert is_same(
        module.say("shift_kp-enter", "KEY"), *(brief(spoken(w)) for w in ("shift", "keypad", "enter"))
    )
    # Its name depends on whether the system has CLDR's annotations.
    assert any(is_same(module.say(".", "CHAR"), brief(spoken(name))) for name in ("full stop", "period"))
    assert is_same(module.say("space", "CHAR"), module.say(" ", "CHAR"))
    assert is_same(module.say("bc", spelling_mode="on"), b, c)
    assert is_same(module.say('<say-as interpret-as="characters">bc</say-as>'), b, c)
    assert is_same(module.say("B", "CHAR"), b)
    assert is_same(module.say("B", "CHAR", cap_let_recogn="spell"), brief(spoken("capital")), b)
    assert hertz(module.say("B", "KEY", cap_let_recogn="icon")[: -len(b)]) == 1320
    assert is_same(module.say("no, go", punctuation_mode="all"), spoken("no comma go").samples)


@pytest.mark.parametrize("kind", ["SPEAK", "CHAR", "KEY", "SOUND_ICON"])
def test_an_empty_message_begins_and_ends(module, kind):
    assert len(module.say("", kind)) == 0


FRAGMENTS = [
    "<",
    ">",
    "&",
    "<![",
    "<mark name='a\nb'/>",
    "<sub alias>",
    "</p>",
    "\n.",
    "a",
    "_",
    " ",
    "1",
    "+а",
]


@settings(max_examples=40)
@given(
    st.lists(st.sampled_from(FRAGMENTS) | st.characters(codec="utf-8"), max_size=8).map("".join),
    st.sampled_from(["SPEAK", "CHAR", "KEY"]),
    st.sampled_from(["none", "all"]),
)
def test_no_message_is_fatal(module, text, kind, punctuation):
    module.say(text, kind, punctuation_mode=punctuation)
    assert "Traceback" not in module.log.read_text()


@pytest.mark.parametrize(("command", "mark", "ending"), [("STOP", "", "703"), ("PAUSE", "__spd_0", "704")])
def test_stop_and_pause(module, spoken, command, mark, ending):
    module.start(f'{LONG}<mark name="__spd_0"/>{LONG * 50}')
    module.send(command)
    samples, marks, code = module.finish()
    assert (code, "".join(marks)) == (ending, mark)
    assert len(samples) == len(spoken(LONG).samples) if mark else len(samples) < 4000
    module.send("STOP")  # too late, so it gets no answer
    assert is_same(module.say("next"), spoken("next").samples)


def test_voices_are_chosen_by_name_then_language(demo_voice, small_corpus, tmp_path, spoken):
    other = build(small_corpus, tmp_path / "other.voice")
    add_to_speechd(demo_voice, home=tmp_path)
    files = add_to_speechd(tmp_path / "other.voice", name="Two Words", language="de_AT", home=tmp_path)
    first, second = spoken("good").samples, speak(other, text="good").samples
    assert not is_same(first, second)
    with started(*files[:2]) as module:
        module.send("LIST VOICES", "LIST VOICES de")
        assert [module.reply()[1] for _ in range(3)][1:] == [
            [b"Two-Words\tde-AT\tnone", b"demo\ten\tnone"],
            [b"Two-Words\tde-AT\tnone"],
        ]
        assert is_same(module.say("good", language="en-US"), first)
        assert is_same(module.say("good", language="fr"), second)
        assert is_same(module.say("good", language="en", synthesis_voice="two-words"), second)

    shutil.rmtree(small_corpus)
    with started(*files[:2]) as module:
        assert module.reply()[0] == "299"
        assert is_same(module.say("good", language="de"), first)
        assert "is gone" in module.log.read_text()
    files[1].write_text("AddVoice lost en /nowhere.voice")
    with started(*files[:2]) as module:
        code, (cause,) = module.reply()
        assert code == "399" and b"/nowhere.voice" in cause
