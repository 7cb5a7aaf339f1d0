"""One alignment in every label format, and small corpora made from the demo."""

import shutil

from tests.formats.labels.helpers import format_mlf
from tests.support import DEMO
from voiceclust.formats.alignment import Tier
from voiceclust.formats.labels.any_format import read_labels
from voiceclust.formats.labels.htk_labels import format_htk
from voiceclust.formats.labels.praat import format_textgrid
from voiceclust.formats.labels.xlabel import format_xlabel

ARPABET = (
    "AA AE AH AO AW AY B CH D DH EH ER EY F G HH IH IY JH K L M N NG OW OY P R S SH T TH UH UW V W Y Z ZH"
)
SPELLINGS = {
    "ipa": "ɑː æ ə ɔː aw aj b t͡ʃ d ð ɛ ɚ eɪ f ɡ h ɪ iː dʒ kʰ l m n ŋ oʊ ɔɪ pʰ ɹ s ʃ tʰ θ ʊ uː v w j z ʒ",
    "xsampa": "A: { @ O: aU aI b tS d D E 3` eI f g h I i: dZ k l m n N @U OI p r\\ s S t T U u: v w j z Z",
    "unknown": " ".join(f"x{number}" for number in range(10, 49)),
}


def spelt(label, notation):
    """An ARPAbet label in another alphabet, with primary stress marked in that alphabet's way."""
    table = dict(zip(ARPABET.split(), SPELLINGS[notation].split(), strict=True))
    mark = {"ipa": "ˈ", "xsampa": '"', "unknown": ""}[notation] * label.endswith("1")
    return mark + table.get(label.rstrip("012"), label)


def demo(number):
    return read_labels(DEMO / f"demo_{number:03}.TextGrid")[0]


def put(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return path


def copy(number, labels=None, audio=None):
    """Copy a demo utterance's TextGrid and recording to these paths."""
    for suffix, target in ((".TextGrid", labels), (".flac", audio)):
        if target is not None:
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(DEMO / f"demo_{number:03}{suffix}", target)


def small_corpus(folder, count, notation=None):
    for number in range(1, count + 1):
        grid, alignment = folder / f"u{number}.TextGrid", demo(number)
        copy(number, grid, folder / f"u{number}.flac")
        if notation:
            labels = [spelt(label, notation) for label in alignment.phones.labels]
            phones = Tier(labels, alignment.phones.starts, alignment.phones.ends)
            put(grid, format_textgrid({"words": alignment.words, "phones": phones}))
    return folder


def _short_textgrid(tier, name):
    cells = [cell for label, start, end in tier.rows() for cell in (start, end, _quoted(label))]
    span = [0, tier.ends[-1]]
    head = ['File type = "ooTextFile"', 'Object class = "TextGrid"', "", *span, "<exists>", 1]
    return "\n".join(map(str, [*head, '"IntervalTier"', _quoted(name), *span, len(tier), *cells, ""]))


def _quoted(text):
    return '"' + text.replace('"', '""') + '"'


def _full_contexts(tier):
    padded = ["x", "x", *tier.labels, "x", "x"]
    return ["{}^{}-{}+{}={}/A:0".format(*padded[place : place + 5]) for place in range(len(tier))]


def _states(tier):
    thirds = [
        (f"{context}[{k + 2}]", start + (end - start) * k / 3, start + (end - start) * (k + 1) / 3)
        for context, (_, start, end) in zip(_full_contexts(tier), tier.rows(), strict=True)
        for k in range(3)
    ]
    return format_htk(Tier.of(thirds))


def _utterance(tier):
    def escaped(label):
        return label.replace("\\", "\\\\").replace('"', '\\"')

    rows, size = list(enumerate(tier.rows(), 1)), len(tier)
    items = "".join(f'{k} id _{k} ; name "{escaped(label)}" ; end {end} ;\n' for k, (label, _, end) in rows)
    links = "".join(f"{k} {k} 0 0 {(k + 1) % (size + 1)} {k - 1}\n" for k, _ in rows)
    return (
        "EST_File utterance\nDataType ascii\nversion 2\nEST_Header_End\nFeatures max_id 1 ;\n"
        f"Stream_Items\n{items}End_of_Stream_Items\nRelations\nRelation Segment ; ()\n{links}"
        "End_of_Relation\nEnd_of_Relations\nEnd_of_Utterance\n"
    )


def _ctm(tier, name=str):
    return "".join(f"u 1 {start:.3f} {end - start:.3f} {name(label)}\n" for label, start, end in tier.rows())


def _numbered_ctm(tier):
    numbers = {label: number for number, label in enumerate(sorted(set(tier.labels)), 1)}
    table = "".join(f"{label} {number}\n" for label, number in {"<eps>": 0, **numbers}.items())
    return {"ali.ctm": _ctm(tier, numbers.get), "phones.txt": table}


def _timit(tier):
    return "".join(
        f"{round(start * 16000)} {round(end * 16000)} {label}\n" for label, start, end in tier.rows()
    )


# For each format, the files that hold an utterance "u"; the label file comes first.
WRITERS = {
    "long TextGrid": lambda tier: {"u.TextGrid": format_textgrid({"phones": tier})},
    "short TextGrid": lambda tier: {"u.TEXTGRID": _short_textgrid(tier, "phone")},
    "WebMAUS": lambda tier: {"u.TextGrid": _short_textgrid(tier, "MAU")},
    "HTK": lambda tier: {"u.lab": format_htk(tier)},
    "MLF": lambda tier: {"aligned.mlf": format_mlf([("u", tier)])},
    "HTS": lambda tier: {"u.lab": format_htk(Tier(_full_contexts(tier), tier.starts, tier.ends))},
    "HTS states": lambda tier: {"u.lab": _states(tier)},
    "xlabel": lambda tier: {"u.lab": "separator ;\nnfields 1\n" + format_xlabel(tier)},
    "Festival": lambda tier: {"u.utt": _utterance(tier)},
    "TIMIT": lambda tier: {"u.PHN": _timit(tier)},
    "CTM": lambda tier: {"ali.ctm": _ctm(tier)},
    "numbered CTM": _numbered_ctm,
    "Audacity": lambda tier: {"u.txt": "".join(f"{a:.6f}\t{b:.6f}\t{x}\n" for x, a, b in tier.rows())},
}


def save(kind, tier, folder):
    return [put(folder / name, text) for name, text in WRITERS[kind](tier).items()][0]  # noqa: RUF015
