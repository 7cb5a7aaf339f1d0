from pathlib import Path

import pytest

from tests.support import absent
from voiceclust import VoiceclustError
from voiceclust.formats.lexicons import read_lexicon
from voiceclust.text.lexicon import Lexicon

READ = (("R", "IY1", "D"), ("R", "EH1", "D"))
FORMS = {
    "cmudict 0.7": ";;; a comment\nREAD  R IY1 D\nREAD(1)  R EH1 D\n",
    "cmudict": "read R IY1 D # verb, present\nread(2) R EH1 D\n",
    "mfa": "<unk>\tspn\nread\tR IY1 D\nread\tR EH1 D\n",
    "mfa with probabilities": "read\t0.4\t0.1\t1.0\t1.0\tR EH1 D\nread\t1\t0.2\t1.0\t1.0\tR IY1 D\n",
    "kaldi": "read 0.4 R EH1 D\n\nread 1.0 R IY1 D\n!SIL sil\n",
    "spreadsheet": "word,pronunciation\nread,R IY1 D\n,\nRead;R EH1 D\n",
    "festival": 'MNCL\n("read" v (((R IY D) 1)))\n("read" vbd (((R EH D) 1)))\n',
    "festival addenda": '; mine\n(lex.add.entry \'("read" v (R IY1 D)))\n("read" nil\n (R EH1 D))\n',
}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_variants(form, encoding, tmp_path):
    (tmp_path / "words").write_bytes(FORMS[form].replace("\n", "\r\n").encode(encoding))
    assert list(Lexicon.read(tmp_path / "words")) == [("read", READ)]


def test_digits_and_marks_are_phones_where_they_should_be(tmp_path):
    (tmp_path / "words").write_text("oeuf\t9 f\neux 2\nhola\t/ˈ o . l a/\n", encoding="utf-8")
    assert [entry.phones for entry in read_lexicon(tmp_path / "words")] == [
        ("9", "f"),
        ("2",),
        ("ˈo", "l", "a"),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a AH0\nbare\n", "words:2: 'bare' has no phones"),
        ('("a" nil (ax))\n\n("b" nil ((b) 1))\n', "words:3: an entry should be"),
        ('("a" nil (ax)\n', "words:1: a '\\(' is never closed"),
        (";;; nothing\n", "has no pronunciations"),
    ],
)
def test_a_fault_is_named_with_its_line(text, message, tmp_path):
    (tmp_path / "words").write_text(text)
    with pytest.raises(VoiceclustError, match=message):
        read_lexicon(tmp_path / "words")


def test_festivals_own_lexicon(tmp_path):
    source = Path("/usr/share/festival/dicts/cmu/cmudict-0.4.out")
    lines = (source if source.exists() else absent(source)).read_text().splitlines(keepends=True)[:3000]
    (tmp_path / "words").write_text("".join(lines))
    entries = read_lexicon(tmp_path / "words")
    assert len(entries) == 2999
    assert ("aaberg", ("aa1", "b", "er0", "g"), 1.0) in entries
