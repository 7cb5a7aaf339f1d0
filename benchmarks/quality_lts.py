"""Letter-to-sound on a held-out tenth of CMUdict: our trees, Festvox's build_lts and Phonetisaurus.

The lexicon is Festival's copy of CMUdict 0.4, with stress on the vowels, and one pronunciation a word.
"""

import os
import re
import resource
import shutil
import subprocess
import time
from pathlib import Path

from benchmarks.harness import benchmark_parser, places_from, voiceclust
from voiceclust.formats.festival.sexpr import parse

DICTIONARIES = Path("/usr/share/festival/dicts/cmu")


def split_lexicon():
    """Words and their phones, to train on and to test."""
    words = {}
    for word, _, syllables in parse((DICTIONARIES / "cmudict-0.4.out").read_text())[1:]:
        if re.fullmatch("[a-z]+", word):
            phones = [p + stress if p[0] in "aeiou" else p for phones, stress in syllables for p in phones]
            words.setdefault(str(word), phones)
    test = dict(list(words.items())[9::10])
    return {word: phones for word, phones in words.items() if word not in test}, test


def write_plain(path, words):
    path.write_text("".join(f"{word}\t{' '.join(phones)}\n" for word, phones in words.items()))


def run(command, folder, **environment):
    done = subprocess.run(command, cwd=folder, env=os.environ | environment, capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(f"{command} failed: {done.stderr[-2000:]}")
    return done.stdout


def ours(folder, train, options):
    from voiceclust.text.lts.training import open_lexicon

    write_plain(folder / "train.dict", train)
    run(voiceclust("lts", "train.dict", "-o", "cmu.lts", "--no-test", "--workers", 1), folder)

    def predict(words):
        model = open_lexicon(folder / "cmu.lts")[1]
        return {word: list(model.predict(word) or ()) for word in words}

    return predict


def allowables():
    """The table that build_lts needs: for each letter, the phones that Festival's own CMU rules give it."""

    def phones(node):
        if len(node) == 3:
            return phones(node[1]) | phones(node[2])
        return {node[0][-1], *(pair[0] for pair in node[0][:-1])}

    rules = parse((DICTIONARIES / "cmu_lts_rules.scm").read_text())[-1][-1]
    rows = [f"({letter} {' '.join(sorted(phones(tree) | {'_epsilon_'}))})" for letter, tree in rules]
    return f"(require 'lts_build)\n(set! allowables '({' '.join(rows)} (# #)))\n"


def festvox(folder, train, options):
    (folder / "lts_scratch").mkdir()
    entries = "".join(f'("{word}" nil ({" ".join(phones)}))\n' for word, phones in train.items())
    (folder / "lts_scratch/lex_entries.out").write_text(entries)
    (folder / "allowables.scm").write_text(allowables())
    for script in ("build_lts", "build_lts_rules"):
        shutil.copy(options.festvox / "src/lts" / script, folder)
    for step in ("cummulate", "align", "build", "merge"):
        run(["sh", "./build_lts", step], folder, ESTDIR="/usr", FESTIVALDIR="/usr")

    def predict(words):
        """Festival takes longer to apply its trees than to build them, so it only confirms a sample."""
        trees = dict(parse((folder / "lex_lts_rules.scm").read_text())[-1][-1])
        said = {word: by_festvox_trees(trees, word) for word in words}
        sample = words[::200]
        each = '(lambda (word) (format t "%s %l\\n" word (lts_predict word lex_lts_rules)))'
        listed = " ".join(f'"{word}"' for word in sample)
        (folder / "predict.scm").write_text(f"(require 'lts) (mapcar {each} '({listed}))")
        printed = run(["festival", "-b", "--heap", "5000000", "lex_lts_rules.scm", "predict.scm"], folder)
        if by_word(re.sub('[()"]|-|_epsilon_', " ", printed)) != {word: said[word] for word in sample}:
            raise SystemExit("Festival reads its trees otherwise")
        return said

    return predict


def by_festvox_trees(trees, word):
    letters, phones = dict(enumerate(f"#{word}#", -1)), []
    for place, letter in enumerate(word):
        node = trees[letter]
        while len(node) == 3:
            (feature, _, value), yes, no = node
            steps = feature.split(".")
            node = yes if letters.get(place + steps.count("n") - steps.count("p"), "0") == value else no
        phones += node[0][-1].replace("_epsilon_", "").replace("-", " ").split()
    return phones


def phonetisaurus(folder, train, options):
    write_plain(folder / "train.dict", train)
    run([options.phonetisaurus, "train", "--model", "cmu.fst", "train.dict"], folder)
    return lambda words: by_word(
        run([options.phonetisaurus, "predict", "--model", "cmu.fst", *words], folder)
    )


def by_word(printed):
    return {cells[0]: cells[1:] for cells in map(str.split, printed.splitlines()) if cells}


def without_stress(phones):
    return [phone.rstrip("012") for phone in phones]


def children_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def main():
    parser = benchmark_parser(__doc__)
    parser.add_argument("--festvox", type=Path, help="a copy of Festvox's source")
    parser.add_argument("--phonetisaurus", type=Path, help="the command of the Python package of that name")
    options = parser.parse_args()
    places = places_from(options)
    train, test = split_lexicon()
    systems = [ours, *(peer for peer in (festvox, phonetisaurus) if getattr(options, peer.__name__))]
    print(f"{len(train):,} words to train on, {len(test):,} to test\n")
    print("| system | words right | without stress | training, s | CPU, s |\n|---|--:|--:|--:|--:|")
    for system in systems:
        folder = places.work / "lts" / system.__name__
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        start, used = time.perf_counter(), children_seconds()
        predict = system(folder, train, options)
        seconds, cpu = time.perf_counter() - start, children_seconds() - used
        said = predict(list(test))
        right = sum(said.get(word) == phones for word, phones in test.items())
        plain = sum(without_stress(said.get(word, [])) == without_stress(test[word]) for word in test)
        shares = f"{right / len(test):.1%} | {plain / len(test):.1%}"
        print(f"| {system.__name__} | {shares} | {seconds:.1f} | {cpu:.1f} |", flush=True)


if __name__ == "__main__":
    main()
