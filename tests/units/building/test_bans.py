import pytest

from tests.support import demo_names, voiceclust
from voiceclust import Executor, VoiceclustError, build, open_voice, speak

SERIAL = Executor(workers=1)


def places(voice):
    units = voice.unit_table()
    return set(zip(*(units[name].decoded().tolist() for name in ("utterance", "start", "end")), strict=True))


@pytest.mark.parametrize(
    "form",
    [
        "{name}\t{start}\t{end}\n",
        "{name} {middle}  # a click\n",
        "\ufeffBad units\r\nrecording;start;end\r\n\r\n{name}.flac;{comma}\r\n",
        '"{name}",{start},{end},0.25\n',
    ],
)
def test_a_ban_removes_that_unit_and_no_other(small_corpus, tmp_path, form):
    whole = build(small_corpus, only=demo_names(1, 4), executor=SERIAL)
    name, start, end, _ = whole.lookup("T").candidates[0]
    middle = f"{(start + end) / 2:.3f}"
    row = form.format(name=name, start=start, end=end, middle=middle, comma=middle.replace(".", ","))
    (tmp_path / "bans").write_bytes(f"{row}demo_020 0.5\n".encode())
    voice = build(small_corpus, only=demo_names(1, 4), ban=tmp_path / "bans", executor=SERIAL)
    assert places(whole) - places(voice) == {(name, start, end)}
    assert "1 phone banned" in voice.summary()


def test_what_speak_names_can_be_banned_for_every_later_build(small_corpus, tmp_path):
    sources = speak(build(small_corpus, executor=SERIAL), "DH AH0 | S IY1").sources[1:-1]
    (small_corpus / "banned-units.tsv").write_text("\n".join(sources))
    voiceclust("build", small_corpus, "-o", tmp_path / "v")
    again = speak(open_voice(tmp_path / "v"), "DH AH0 | S IY1").sources[1:-1]
    assert set(" + ".join(again).split(" + ")).isdisjoint(" + ".join(sources).split(" + "))


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("demo_01 0.5", "no recording 'demo_01'; did you mean"),
        ("demo_001 99", "demo_001 has no phone at 99 s"),
        ("demo_001", "needs a recording, then a time"),
        ("demo_001 0.5 0.4", "ends at 0.4 s, before it starts"),
    ],
)
def test_a_ban_that_names_nothing_is_refused(small_corpus, tmp_path, row, cause):
    (tmp_path / "bans").write_text(f"demo_002 0.5\n{row}\n")
    with pytest.raises(VoiceclustError, match=f"bans:2: .*{cause}"):
        build(small_corpus, ban=tmp_path / "bans", executor=SERIAL)
