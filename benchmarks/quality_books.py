"""Long recordings: the words that are kept and misplaced, the voice, and the time beside the same speech in sentences.

The search was tuned on the seeds 1 to 3 and on lj100, and the pauses that sentences keep on the voice of seed 11.
Set $AENEAS to a Python that has aeneas, to time it too.
"""

import json
import os
import resource
import shutil
import subprocess
import sys

import numpy as np
import soundfile

from benchmarks.book_corpora import RATE, answers_of, audiobook, lj100_book, tools_book, untidy_book
from benchmarks.corpora import prompts
from benchmarks.harness import benchmark_parser, measure, places_from, voiceclust
from benchmarks.transcribed import with_metadata
from voiceclust import align, build, read_corpus, speak

SEEDS = (11, 12)
BOOKS = {
    "78 minutes, a text for each chapter": [],
    "78 minutes, one text": ["--one-text"],
    "10 minutes": ["--minutes", 10],
    "10 minutes, one text": ["--minutes", 10, "--one-text"],
}
SPOKEN_SENTENCES = 40


def scores(places, folder, language):
    shutil.rmtree(grids := places.work / "book-grids", ignore_errors=True)
    align(folder, grids, language=language)
    return json.loads(audiobook(places, "score", folder, grids))


def words(places, _):
    rows = {
        title: (
            "ru",
            [tools_book(places, f"book-{number}-{seed}", "--seed", seed, *options) for seed in SEEDS],
        )
        for number, (title, options) in enumerate(BOOKS.items())
    }
    rows["untidy, 33 minutes"] = "ru", [untidy_book(places, seed) for seed in SEEDS]
    rows["lj100 among other sections"] = "en-us", [lj100_book(places)]
    print(
        "| book, by its worst seed | kept | misplaced | kept, letters | misplaced, letters |\n|---|--:|--:|--:|--:|"
    )
    for title, (code, folders) in rows.items():
        cells = []
        for language in code, None:
            found = [scores(places, folder, language) for folder in folders]
            cells += [min(one["kept"] for one in found), max(one["misplaced"] for one in found)]
        print(f"| {title} | " + " | ".join(f"{cell:.2%}" for cell in cells) + " |", flush=True)


def already_cut(book):
    """The sentences that the book reads and prints, each in a file. Each has a new level, so that none is a copy."""
    folder, chance = book.with_name(f"{book.name}-cut"), np.random.default_rng(0)
    if not (folder / "metadata.csv").exists():
        (folder / "wavs").mkdir(parents=True, exist_ok=True)
        rows = []
        for chapter, spoken in json.loads(answers_of(book).read_text()).items():
            for number, (start, one) in enumerate(
                zip([0, *(one["end"] for one in spoken)], spoken, strict=False)
            ):
                if one["printed"] and not one["again"]:
                    first, last = round(start * RATE), round(one["end"] * RATE)
                    samples = soundfile.read(book / f"{chapter}.wav", start=first, stop=last)[0]
                    name = f"{chapter}_{number:04}"
                    soundfile.write(folder / f"wavs/{name}.wav", samples * chance.uniform(0.97, 1), RATE)
                    rows.append(f"{name}|{one['text']}\n")
        (folder / "metadata.csv").write_text("".join(rows), "utf-8")
    return folder


def voice(places, _):
    """The voices speak the corpus's last sentences, which the book does not reach."""
    book = tools_book(places, f"book-0-{SEEDS[1]}", "--seed", SEEDS[1])
    texts = list(prompts(places.russian() / "etc/txt.done.data").values())[-SPOKEN_SENTENCES:]
    printed = "".join(path.read_text("utf-8") for path in book.glob("*.txt"))
    texts, folders = [text for text in texts if text.replace("+", "") not in printed], []
    for corpus in book, already_cut(book):
        folders.append(places.work / f"{corpus.name}-speech")
        shutil.rmtree(folders[-1], ignore_errors=True)
        build(corpus, path := places.work / f"{corpus.name}.voice", language="ru")
        for number, text in enumerate(texts):
            speak(path, text=text, output=folders[-1] / f"{number}.wav")
    subprocess.run([sys.executable, places.shared / "tools/judge-naturalness", *folders], check=True)


def slipped(places, _):
    """The last rows of a table have each the next one's text. No default was chosen on these sentences."""
    texts = dict(list(prompts(places.russian() / "etc/txt.done.data").items())[400:521])
    names, recordings = list(texts), {name: places.russian() / f"wav/{name}.wav" for name in texts}
    print("| phones | rows that slipped, of 120 | of those, kept | right rows left out |\n|---|--:|--:|--:|")
    for language in "ru", None:
        for count in 12, 59, 90:
            rows = {
                name: texts[names[place + (place >= 120 - count)]] for place, name in enumerate(names[:120])
            }
            corpus = read_corpus(with_metadata(places.work / "slipped", recordings, rows), language=language)
            is_kept = np.isin(names[:120], [one.name for one in corpus.utterances])
            cells = language or "letters", count, is_kept[-count:].sum(), (~is_kept[:-count]).sum()
            print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def repeated_corpus(places, copies):
    """A Festvox folder in which the Russian corpus comes several times."""
    folder, texts = places.work / "russian-repeated", prompts(places.russian() / "etc/txt.done.data")
    shutil.rmtree(folder, ignore_errors=True)
    for part in "wav", "etc":
        (folder / part).mkdir(parents=True)
    with (folder / "etc/txt.done.data").open("w", encoding="utf-8") as rows:
        for copy in range(copies):
            for name in np.random.default_rng(copy).permutation(list(texts)):
                (folder / f"wav/c{copy}_{name}.wav").symlink_to(places.russian() / f"wav/{name}.wav")
                rows.write(f'( c{copy}_{name} "{texts[name]}" )\n')
    return folder


def speed(places, hours):
    source, output = repeated_corpus(places, hours), places.work / "book-grids"
    options = "--seed", SEEDS[0], "--one-text", "--minutes"
    book = tools_book(places, f"book-{hours}h", *options, *[30] * (2 * hours), source=source)
    whole = tools_book(places, f"book-{hours}h-whole", *options, 60 * hours, source=source)
    print(f"| {hours} hours | s | CPU s | MB | kept | misplaced |\n|---|--:|--:|--:|--:|--:|")

    def timed(title, command, scored=None):
        for folder in output, places.work / "cache":
            shutil.rmtree(folder, ignore_errors=True)
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        seconds, megabytes = measure(command)
        cpu = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
        found = json.loads(audiobook(places, "score", scored, output)) if scored else None
        cells = f"{found['kept']:.2%} | {found['misplaced']:.2%}" if found else " | "
        print(f"| {title} | {seconds:.1f} | {cpu:.0f} | {megabytes:,.0f} | {cells} |", flush=True)

    for title, folder, scored in [
        ("in sentences", already_cut(book), None),
        ("in chapters of half an hour, with one text", book, book),
        ("in one recording", whole, whole),
    ]:
        timed(title, voiceclust("align", folder, "--language", "ru", "-o", output), scored)
    if peer := os.environ.get("AENEAS"):
        chapter = tools_book(places, "book-half-hour", "--seed", SEEDS[0], "--minutes", 30)
        timed("half an hour", voiceclust("align", chapter, "--language", "ru", "-o", output), chapter)
        task = "task_language=rus|is_text_type=plain|os_task_file_format=json"
        files = [chapter / "chapter01.wav", chapter / "chapter01.txt", task, places.work / "aeneas.json"]
        timed("half an hour, by aeneas", [peer, "-m", "aeneas.tools.execute_task", *files])


PARTS = {"words": words, "voice": voice, "slipped": slipped, "speed": speed}

if __name__ == "__main__":
    parser = benchmark_parser(__doc__)
    parser.add_argument("--part", nargs="+", choices=list(PARTS), default=list(PARTS))
    parser.add_argument("--hours", type=int, default=10, help="of the book that is timed")
    given = parser.parse_args()
    for part in given.part:
        PARTS[part](places_from(given), given.hours)
        print()
