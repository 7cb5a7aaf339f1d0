"""Our phones beside espeak-ng's own on real sentences, and the numbers of each of its languages.

The sentences are those of NTREX-128 (Federmann, Kocmi and Xin, CC BY-SA 4.0), a translation of news into many
languages. Run `python -m benchmarks.quality_text NTREX/NTREX-128`, with a copy of github.com/MicrosoftTranslator/NTREX.
"""

import argparse
import re
import subprocess
import unicodedata
from collections import Counter, defaultdict
from difflib import SequenceMatcher
from pathlib import Path

from voiceclust import VoiceclustError, make_front_end
from voiceclust.text import cldr
from voiceclust.text.espeak.phones import PLACEHOLDER, spoken_words
from voiceclust.text.espeak.process import MAX_LINE_BYTES
from voiceclust.text.espeak.repairs import encoded
from voiceclust.text.tokens import is_sign, stretches

# These are espeak-ng's codes, with the names of the files.
LANGUAGES = {
    "af": "afr", "am": "amh", "ar": "arb", "az": "aze-Latn", "be": "bel", "bg": "bul", "bn": "ben", "ca": "cat",
    "cs": "ces", "cy": "cym", "da": "dan", "de": "deu", "el": "ell", "en-us": "eng-US", "es": "spa", "et": "est",
    "eu": "eus", "fa": "fas", "fi": "fin", "fr": "fra", "gu": "guj", "hi": "hin", "hr": "hrv", "hu": "hun",
    "hy": "hye", "id": "ind", "is": "isl", "it": "ita", "ka": "kat", "kk": "kaz", "kn": "kan", "ko": "kor",
    "lt": "lit", "ml": "mal", "mr": "mar", "nl": "nld", "pa": "pan", "pl": "pol", "pt": "por", "ro": "ron",
    "ru": "rus", "si": "sin", "sv": "swe", "sw": "swa", "ta": "tam", "te": "tel", "tr": "tur", "uk": "ukr",
    "ur": "urd", "vi": "vie",
}  # fmt: skip
UNEXPLAINED = "unexplained"
_END = "[[k'p,t'k]]\n"


def programs_own(language, lines):
    """Give the program each line untouched, at its usual speed, and put what it prints into our labels."""
    command = ["espeak-ng", "-q", "--ipa", "--sep=_", "-v", language]
    text = _END + "".join(f"{line}\n{_END}" for line in lines)
    end, _, printed = subprocess.run(command, input=text, capture_output=True, text=True).stdout.partition(
        "\n"
    )
    answers = printed.split(end + "\n")[:-1]
    return [[label for word in spoken_words(answer) for label in word.labels] for answer in answers]


def varies(language, line):
    """Version 1.51 puts a stray phoneme, chosen by chance, into some Arabic numbers."""
    return len({tuple(programs_own(language, [line])[0]) for _ in range(10)}) > 1


def differences(front_end, line, theirs):
    """Yield the reason for each place where our labels are not the program's, with the words there."""
    words = front_end.read(line)
    owners = [place for place, word in enumerate(words) for _ in (word.pronunciations or [()])[0]]
    # The program's IPA has only the first digit of a tone.
    ours = [re.sub(r"(?<=\d)\d+", "", label) for word in words for label in (word.pronunciations or [()])[0]]
    cuts = {
        tokens[-1].end
        for tokens in list(stretches(line))[:-1]
        if not re.search("[.!?]", tokens[-1].punctuation)
    }
    for kind, start, end, their_start, their_end in SequenceMatcher(None, ours, theirs, False).get_opcodes():
        if kind != "equal":
            # A correction also changes the stress and the sounds of the words next to it.
            first = owners[start - 1] - 1 if start else 0
            last = owners[end] + 1 if end < len(owners) else len(words)
            near = words[max(first, 0) : last + 1]
            found = reason(line, near, cuts, ours[start:end], theirs[their_start:their_end])
            yield (
                found,
                f"{line[near[0].start : near[-1].end]}: {ours[start:end]} for {theirs[their_start:their_end]}",
            )


def reason(line, words, cuts, ours, theirs):
    written = line[max(words[0].start - 2, 0) : words[-1].end + 2]
    if PLACEHOLDER in theirs:
        return "placeholder filled in"
    if any(not word.pronunciations for word in words):
        return "named as unreadable"
    if any(word.spelling != _visible(line[word.start : word.end]) for word in words) or any(
        map(is_sign, written)
    ):
        return "sign, amount or English form in words"
    if written != encoded(written) or written != _visible(written) or "µ" in written:
        return "encoding"
    if ours == ["ʔ"] and not theirs:
        return "glottal stop"
    if any(word.spelling.lower() in ("в", "к", "с", "б", "ж") for word in words):
        return "Russian preposition"
    if any(word.end in cuts for word in words):
        return "long sentence cut"
    return UNEXPLAINED


def _visible(text):
    return "".join(one for one in text if unicodedata.category(one) != "Cf" or one in "\u200c\u200d")


def compare_sentences(folder, languages, count, shown):
    totals = Counter()
    print("| language | script | sentences | equal | corrected | unexplained |\n|---|---|--:|--:|---|--:|")
    for language in languages:
        text = (folder / f"newstest2019-ref.{LANGUAGES[language]}.txt").read_text(encoding="utf-8-sig")
        # The program itself cuts a longer line in the middle of a letter.
        lines = [line for line in text.splitlines() if len(line.encode()) < MAX_LINE_BYTES][:count]
        front_end, counts = make_front_end(language), Counter()
        for line, theirs in zip(lines, programs_own(language, lines), strict=True):
            found = list(differences(front_end, line, theirs))
            if any(why == UNEXPLAINED for why, _ in found) and varies(language, line):
                found = [("the program varies from run to run", line)]
            counts.update({why for why, _ in found} or ["equal"])
            for why, example in found:
                if why in shown:
                    print(f"    {language}, {why}: {example}")
        totals += counts + Counter(sentences=len(lines))
        corrected = ", ".join(f"{why} {n}" for why, n in counts.items() if why not in ("equal", UNEXPLAINED))
        print(f"| {language} | {cldr.script(language)} | {len(lines)} | {counts['equal']} | {corrected} "
              f"| {counts[UNEXPLAINED]} |")  # fmt: skip
    print(f"{len(languages)} languages in {len(set(map(cldr.script, languages)))} scripts: {dict(totals)}")


def compare_numbers():
    listing = subprocess.run(["espeak-ng", "--voices"], capture_output=True, text=True).stdout
    languages = sorted(set(re.findall(r"^ *\d+ +(\S+)", listing, re.MULTILINE)))
    outcomes = defaultdict(list)
    for language in languages:
        try:
            front_end = make_front_end(language)
        except VoiceclustError:
            outcomes["refused"].append(language)
            continue
        readings = {number: front_end.read(str(number)) for number in (*range(101), -3)}
        said = {
            number: tuple(label.lstrip("ˈˌ") for word in words for label in word.pronunciations[0])
            for number, words in readings.items()
            if all(word.pronunciations for word in words)
        }
        if len(set(said.values())) < len(said) or () in said.values():
            outcomes["SAID ALIKE"].append(language)
        elif missing := readings.keys() - said.keys():
            outcomes["only -3 is unreadable" if missing == {-3} else "some are unreadable"].append(language)
        else:
            outcomes["all said differently"].append(language)
    for outcome, own in outcomes.items():
        print(f"{outcome}: {len(own)} of {len(languages)}: {' '.join(own)}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "sentences", type=Path, nargs="?", help="NTREX's folder; without it, numbers are compared"
    )
    parser.add_argument("--language", nargs="+", choices=LANGUAGES, default=list(LANGUAGES))
    parser.add_argument("--count", type=int, default=100, help="sentences a language")
    parser.add_argument(
        "--show", nargs="*", default=[UNEXPLAINED], metavar="REASON", help="print these differences"
    )
    options = parser.parse_args()
    if options.sentences:
        compare_sentences(options.sentences, options.language, options.count, options.show)
    else:
        compare_numbers()


if __name__ == "__main__":
    main()
