"""Every command, with its output aimed at every kind of file that a user would miss."""

import shlex
import shutil
from pathlib import Path

import pytest

from tests.support import DEMO, ROOT, demo_names, peer
from voiceclust.cli import COMMANDS, main
from voiceclust.formats.labels.any_format import read_labels

# To cover a new command, add a line for each of its outputs. FILE or DIR stands for the output. Other
# arguments that name a file in the `home` below are inputs, and the output is aimed at each of them too.
ROWS = """\
build c --only some.txt -o FILE
speak v.voice c/demo_001.TextGrid -o FILE
speak v.voice --durations d.durations --text hello -o spoken.wav --textgrid FILE
speak t.htsvoice "HH AH0 L OW1" -o FILE
speak v.voice --text-file c/demo_001.txt -o FILE
pack letters.voice -o FILE
export festival v.voice -o DIR
export festival v.voice --engine voiceclust -o DIR
export flite v.voice -o DIR
export festival d.durations -o DIR
export festival b.cart -o DIR
report b.cart -o FILE
prompts transcribed/demo_001.txt --minutes 0.01 -o FILE
align transcribed -o DIR
align transcribed --clips -o DIR
lts words.dict --no-test -o FILE
check c --textgrids DIR
features c -o DIR/table
features c --format hts -o DIR
distances c --only some.txt -o DIR
durations train c --only some.txt -o FILE
durations predict d.durations c/demo_002.TextGrid -o FILE
durations predict d.durations other -o DIR
durations predict d.durations other --format frames -o DIR
questions c --only some.txt -o FILE
tie c --only some.txt --questions q.hed --mdl 1 -o FILE
hhed -H hts/untied.mmf -w FILE hts/tie.hed hts/full.list
cart cases.csv -o FILE
c45 -f cases.csv -o FILE
classify b.cart cases.csv -o FILE
wagon -desc w.desc -data w.data -o FILE
wagon_test -desc w.desc -data w.data -tree w.tree -o FILE
make_wagon_desc w.data w.names FILE
estdir DIR
speechd letters.voice --language en --home DIR
""".splitlines()
ONLY_PRINT = {"lookup", "evaluate", "xval", "serve", "serve_festival"}
NO_OUTPUT_TO_AIM = {"studio"}  # It adds to a folder, and tests/studio checks that the files there stay.

EDITED_IN_PLACE = {"hts/untied.mmf", "hts/full.list"}  # as HHEd's users expect
VICTIMS = [
    "c/demo_001.flac", "c/demo_001.TextGrid", "c/demo_001.txt", "elsewhere.wav", "elsewhere.lab", "some.txt",
    "transcripts.csv", "banned-units.tsv", "words.dict", "my.hed", "thesis.docx", "other.htsvoice", "page.html",
    "f0.scm", "durs.scm", "anna.voice", "festival/voiceclust/anna.voice",
]  # fmt: skip
# What voiceclust wrote, and the commands that may write it again.
OURS = {
    "v.voice": "build",
    "d.durations": "durations train",
    "q.hed": "questions",
    "t.htsvoice": "tie",
    "b.cart": "cart",
}
TAKES_WORKERS = ("build", "align", "lts", "check", "features", "distances", "questions", "tie", "export")


def run(line, **places):
    for placeholder, place in places.items():
        line = line.replace(placeholder, place)
    arguments = shlex.split(line)
    return main([*arguments, "--workers", "1"] if arguments[0] in TAKES_WORKERS else arguments)


@pytest.fixture(scope="module")
def pristine(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pristine")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        for place in ("c", "other", "transcribed", "hts"):
            Path(place).mkdir()
        for name in demo_names(1, 12):
            shutil.copy(DEMO / f"{name}.TextGrid", "other")
            shutil.copy(DEMO / f"{name}.TextGrid", "c")
            for place in ("c", "transcribed"):
                shutil.copy(DEMO / f"{name}.flac", place)
                Path(place, f"{name}.txt").write_text(
                    " ".join(read_labels(f"c/{name}.TextGrid")[0].words.labels)
                )
        shutil.copy(ROOT / "tests/saved/cases.csv", ".")
        shutil.copy(DEMO / "demo_013.flac", "elsewhere.wav")
        variances = "<MEAN> 1 0.0 <VARIANCE> 1 1.0 <TRANSP> 3 0 1 0 0 0.5 0.5 0 0 0 <ENDHMM>"
        texts = {
            "elsewhere.lab": "0 1000000 sil\n",
            "transcripts.csv": "demo_001,Hello.\n",
            "banned-units.tsv": "demo_001\t0.5\n",
            "my.hed": 'QS "mine" {*-a+*}\n',
            "thesis.docx": "PK and years of work",
            "other.htsvoice": "[GLOBAL]\nHTS_VOICE_VERSION:1.0\n",
            "f0.scm": "((0.0 120) (0.5 110) (1.0 90))",
            "durs.scm": "((a 0.08 0.02) (t 0.05 0.01))",
            "page.html": "<!DOCTYPE html>",
            "some.txt": "\n".join(demo_names(1, 8)),
            "words.dict": "".join(
                f"{a}a{b} {a.upper()} AE1 {b.upper()}\n" for a in "bdkmpst" for b in "bdgmnpt"
            ),
            "w.data": "1 a\n2 b\n" * 5,
            "w.names": "length\nphone\n",
            "w.desc": "((length float) (phone a b))",
            "w.tree": "((0 1.5))",
            "hts/untied.mmf": f'~o <VECSIZE> 1 <USER> ~h "a" <BEGINHMM> <NUMSTATES> 3 <STATE> 2 {variances}\n',
            "hts/tie.hed": 'QS "a" {a}\n',
            "hts/full.list": "a\n",
        }
        for name, text in texts.items():
            Path(name).write_text(text)
        for line in (
            "build c -o v.voice",
            "build transcribed -o letters.voice",
            "durations train c -o d.durations",
            "questions c -o q.hed",
            "tie c --only some.txt --mdl 1 -o t.htsvoice",
            "cart cases.csv -o b.cart",
            "build c --only some.txt -o some.voice",
            "pack some.voice -o anna.voice",
            "export festival anna.voice --engine voiceclust -o festival",
        ):
            assert run(line) == 0
    return folder


@pytest.fixture
def home(pristine, monkeypatch):
    """Goes to the user's folder, and gives a function that checks that nothing in it was changed or lost."""
    monkeypatch.chdir(pristine)
    before = {path: path.read_bytes() for path in pristine.rglob("*") if path.is_file()}

    def changed():
        return [
            path for path, content in before.items() if not path.is_file() or path.read_bytes() != content
        ]

    yield changed
    for path in changed():
        path.write_bytes(before[path])
    for path in pristine.rglob("*"):
        if path.is_file() and path not in before:
            path.unlink()


def test_every_command_is_covered():
    assert {row.split()[0] for row in ROWS} | ONLY_PRINT | NO_OUTPUT_TO_AIM == set(COMMANDS)


@pytest.mark.parametrize("row", [row for row in ROWS if "FILE" in row])
def test_a_file_output_replaces_only_its_own_unedited_file(row, home, tmp_path, capsys):
    output = str(tmp_path / ("out.html" if row.startswith("report") else "out"))
    assert run(row, FILE=output) == 0, "the row must work with a harmless output"
    assert run(row, FILE=output) == 0, "a second run renews the output"
    other_kinds = [name for name, command in OURS.items() if not row.startswith(command)]
    inputs = [word for word in shlex.split(row) if Path(word).is_file() and word != "spoken.wav"]
    for victim in sorted({*VICTIMS, *other_kinds, *inputs} - EDITED_IN_PLACE):
        assert run(row, FILE=victim) == 1, victim
        assert not home()
        assert victim in capsys.readouterr().err
    content = bytearray(Path(output).read_bytes())
    # The drop-in tools replace any file of their own format, and no editor opens a model.
    if not (row.startswith(("wagon", "make_wagon_desc", "hhed")) or content.startswith(b"PK")):
        content[len(content) // 2] ^= 1
        Path(output).write_bytes(content)
        assert run(row, FILE=output) == 1, "an edited output is the user's"
        assert Path(output).read_bytes() == content


@pytest.mark.parametrize(
    ("row", "original"),
    [
        ("wagon -desc w.desc -data w.data -o FILE", "\n((phone is a)\n ((0 1))\n ((0 2)))\n;; RMSE 0.0000\n"),
        ("wagon -desc w.desc -data w.data -o FILE", ";; tuned\n(((a 0.5) (b 0.5) a))"),
        (
            "wagon_test -desc w.desc -data w.data -tree w.tree -o FILE",
            ";; RMSE 0.5000 Correlation is 0.0000\n",
        ),
        ("make_wagon_desc w.data w.names FILE", "(\n( length\nfloat\n)\n( phone\na\n)\n)\n"),
        ("hhed -H hts/untied.mmf -w FILE hts/tie.hed hts/full.list", "~o\n<STREAMINFO> 1 1\n"),
    ],
)
def test_the_drop_in_tools_replace_the_originals_outputs(row, original, home, tmp_path):
    (output := tmp_path / "out").write_text(original)
    assert run(row, FILE=str(output)) == 0
    assert output.read_text() != original
    assert list(tmp_path.iterdir()) == [output], "no ledger is needed"


def test_a_packed_voice_gives_way_only_to_one_from_the_same_recordings(home, tmp_path):
    packed = shutil.copy("anna.voice", tmp_path)
    assert run("pack some.voice --durations d.durations -o FILE", FILE=packed) == 0
    assert Path(packed).read_bytes() != Path("anna.voice").read_bytes()
    whole, trimmed = str(tmp_path / "whole.voice"), str(tmp_path / "trimmed.voice")
    assert run("pack v.voice -o FILE", FILE=whole) == 0
    smaller = f"--size {Path(whole).stat().st_size - 100_000}"
    assert run(f"pack v.voice {smaller} -o FILE", FILE=trimmed) == 0
    assert run("pack TRIMMED -o FILE", TRIMMED=trimmed, FILE=whole) == 1, "the rest may exist nowhere else"
    assert run(f"pack v.voice {smaller} -o FILE", FILE=whole) == 0
    assert run("export festival v.voice --name anna --engine voiceclust -o festival") == 1
    assert not home()


@pytest.mark.parametrize("row", [row for row in ROWS if "DIR" in row])
def test_a_folder_output_refuses_or_keeps_each_file_that_is_not_its_own(row, home, tmp_path):
    if row.startswith("estdir"):
        peer("festival")
    output = tmp_path / "out"
    assert run(row, DIR=str(output)) == 0, "the row must work with a harmless output"
    written = [path for path in output.rglob("[!.]*") if path.is_file() and not path.is_symlink()]
    assert written
    assert run(row, DIR=str(output)) == 0, "a second run renews the output"
    for victim in VICTIMS[:2]:  # in place of each file that the command writes
        content = Path(victim).read_bytes()
        for path in written:
            path.write_bytes(content)
        if run(row, DIR=str(output)) == 0:
            assert row.startswith("export")
            copies = [sorted(path.parent.glob(f"{path.name}.before-voiceclust*"))[-1] for path in written]
        else:
            copies = written
        assert [path for path in copies if path.read_bytes() != content] == []
    run(row, DIR="c")
    assert not home()


@pytest.mark.parametrize("row", [row for row in ROWS if row.startswith("export")])
def test_an_export_keeps_the_files_that_were_tuned_by_hand(row, home, tmp_path):
    assert run(row, DIR=str(tmp_path)) == 0
    tuned = [
        path
        for path in tmp_path.rglob("[!.]*")
        if path.is_file() and path.suffix not in (".wav", ".data", ".voice")
    ]
    for path in tuned:
        path.write_text("tuned")
    assert run(row, DIR=str(tmp_path)) == 0
    assert {Path(f"{path}.before-voiceclust").read_text() for path in tuned} == {"tuned"}


def test_an_earlier_export_is_no_licence_to_replace_a_festvox_voices_recordings(home, tmp_path):
    assert run("export festival v.voice -o DIR", DIR=str(tmp_path)) == 0
    original = Path(shutil.copy("elsewhere.wav", next(tmp_path.rglob("*.wav"))))
    assert run("export festival v.voice -o DIR", DIR=str(tmp_path)) == 1
    assert original.read_bytes() == Path("elsewhere.wav").read_bytes()


@pytest.mark.parametrize(
    "line",
    [
        "durations predict d.durations c -o c/predicted",
        "durations predict d.durations c --format xlabel -o c/lab",
        "features c --format hts -o c/labels",
        "speak v.voice c/demo_001.TextGrid -o c/new.wav --textgrid c/new.TextGrid",
        "export festival v.voice -o c/festival",
    ],
)
def test_what_we_write_into_a_corpus_is_not_taken_for_part_of_it(line, home, tmp_path):
    assert run(line) == 0
    assert run("build c -o FILE", FILE=str(tmp_path / "again.voice")) == 0
    assert (tmp_path / "again.voice").read_bytes() == Path("v.voice").read_bytes()
