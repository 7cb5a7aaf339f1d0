"""Time every command and its Python function beside its peer, and print a Markdown table."""

import importlib
from pathlib import Path

from benchmarks.harness import SIZES, benchmark_parser, measure, places_from

TOPICS = sorted(path.stem.removeprefix("speed_") for path in Path(__file__).parent.glob("speed_*.py"))


def main():
    parser = benchmark_parser(__doc__)
    parser.add_argument("--topic", nargs="+", choices=TOPICS, default=TOPICS)
    parser.add_argument("--size", nargs="+", choices=SIZES, default=SIZES)
    parser.add_argument("--match", default="", help="only the jobs with this text in their name")
    parser.add_argument("--no-peers", action="store_true")
    options = parser.parse_args()
    places = places_from(options)

    print("| job | size | command, s | MB | Python, s | peer | peer, s | MB | times faster |")
    print("|---|---|--:|--:|--:|---|--:|--:|--:|")
    for topic in options.topic:
        for size in options.size:
            for job in importlib.import_module(f"benchmarks.speed_{topic}").jobs(places, size):
                if options.match not in job.name:
                    continue
                command = measure(job.command, job.cwd, job.before) if job.command else (0, 0)
                function = measure(job.function, job.cwd, job.before)[0] if job.function else 0
                peer = measure(job.peer, job.cwd) if job.peer and not options.no_peers else (0, 0)
                ratio = peer[0] / (command[0] or function)
                cells = [job.name, size, _seconds(command[0]), _rounded(command[1]), _seconds(function)]
                cells += [
                    job.peer_name * bool(peer[0]),
                    _seconds(peer[0]),
                    _rounded(peer[1]),
                    _rounded(ratio, 1),
                ]
                print("| " + " | ".join(cells) + " |", flush=True)


def _seconds(seconds):
    return f"{seconds:.3g}" if seconds else ""


def _rounded(number, places=0):
    return f"{number:.{places}f}" if number else ""


if __name__ == "__main__":
    main()
