"""The `voiceclust` command. Each subcommand is a module with `main(arguments)`, imported on demand."""

import gc
import importlib
import io
import os
import signal
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from voiceclust import __version__
from voiceclust.errors import VoiceclustError, VoiceclustWarning, suggestion

# Each command is a module of its own name in one of these sub-folders.
_GROUPS = {
    "voices": {
        "studio": "record a voice in a browser, hear it grow, and correct it",
        "build": "a voice from recordings, with transcripts or labels",
        "lookup": "candidate units for a phone in a context",
        "speak": "text or labels to sound",
        "evaluate": "score a voice on held-out utterances",
        "pack": "one file that speaks without the corpus",
        "export": "write a model for Festival or Flite",
        "serve": "offer voices to other programs and to Home Assistant",
        "speechd": "offer a voice to screen readers, through Speech Dispatcher",
        "serve_festival": "make the sound for Festival; an exported voice starts it",
        "report": "a page, a text or a graph that shows a model",
    },
    "corpora": {
        "prompts": "choose the sentences to record",
        "align": "time the words and phones of transcripts, as TextGrids",
        "lts": "letter-to-sound trees from a pronouncing dictionary",
        "check": "find what is wrong with a corpus",
        "features": "a corpus's features, for wagon or as full-context labels",
        "distances": "a distance matrix and a feature table per unit type",
        "durations": "train, test and run a duration model",
    },
    "hts": {
        "questions": "an HTS question set for a corpus's phones",
        "tie": "tie HMM states and write an .htsvoice",
        "hhed": "HHEd's clustering commands, with its own flags",
    },
    "tables": {
        "xval": "cross-validate a tree on a table",
        "cart": "grow and prune a CART tree on a table",
        "c45": "C4.5, with Release 8's flags",
        "classify": "classify new cases with a saved tree",
        "wagon": "wagon, with its own flags",
        "wagon_test": "wagon_test, with its own flags",
        "make_wagon_desc": "a description file for a wagon table",
        "estdir": "an ESTDIR whose wagon tools are voiceclust's",
    },
}
COMMANDS = {name: summary for commands in _GROUPS.values() for name, summary in commands.items()}
MODULES = {name: f"voiceclust.cli.{group}.{name}" for group, commands in _GROUPS.items() for name in commands}


def _usage() -> str:
    rows = "\n".join(f"  {name:<17}{summary}" for name, summary in COMMANDS.items())
    return (
        "usage: voiceclust COMMAND [ARGUMENTS]\n\nDecision-tree clustering for speech synthesis.\n\n"
        f"{rows}\n\n`voiceclust COMMAND --help` gives a command's options and an example."
    )


def main(arguments: Sequence[str] | None = None) -> int:
    command, *rest = (sys.argv[1:] if arguments is None else arguments) or ["--help"]
    if command in ("-h", "--help", "--version"):
        print(f"voiceclust {__version__}" if command == "--version" else _usage())
        return 0
    if command not in COMMANDS:
        print(f"voiceclust: no command {command!r}{suggestion(command, COMMANDS)}", file=sys.stderr)
        return 2
    # We run our own threads; BLAS's pool would only slow the import of NumPy.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # A pipe or a file gets UTF-8, as our other outputs do. Windows would give it a code page without IPA.
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")
    try:
        with _printing_warnings(command):
            status = importlib.import_module(MODULES[command]).main(rest) or 0
        sys.stdout.flush()
        return status
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (VoiceclustError, OSError) as error:
        print(f"voiceclust {command}: {error}", file=sys.stderr)
        return 1
    except MemoryError as error:
        print(f"voiceclust {command}: out of memory. {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130


@contextmanager
def _printing_warnings(command: str) -> Iterator[None]:
    """Print each different warning once, on standard error."""
    printed = set()

    def show(message: Warning | str, *_: object) -> None:
        if str(message) not in printed:
            printed.add(str(message))
            print(f"voiceclust {command}: warning: {message}", file=sys.stderr)

    with warnings.catch_warnings():
        # PYTHONWARNINGS is meant for programmers, and must not hide ours or turn them into tracebacks.
        warnings.simplefilter("always", VoiceclustWarning)
        warnings.showwarning = show  # type: ignore[assignment]
        yield


def run() -> None:
    """Run `main` as the whole process, and exit."""
    received = _stop_on_signals()
    # These commands often take less time than Python needs to collect garbage and to tidy up at exit.
    is_brief = sys.argv[1:2] and sys.argv[1] in ("wagon", "wagon_test", "make_wagon_desc", "c45")
    # A set of HMMs is very many small objects without cycles, which the collector would keep visiting.
    if is_brief or sys.argv[1:2] == ["hhed"]:
        gc.disable()
    try:
        status = main()
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # Only the exit is left.
    except BaseException:  # A library that is interrupted as it loads may raise anything.
        if not received:
            raise
    if received:
        status = 128 + received[0]
        if executor := sys.modules.get("voiceclust.executor"):
            executor.stop_workers()
    if is_brief:
        sys.stdout.flush()
        os._exit(status)
    gc.freeze()
    sys.exit(status)


def _stop_on_signals() -> list[int]:
    """Make Ctrl-C, `kill` and a closed terminal unwind the command quietly. The list gets the signal's number."""
    received: list[int] = []

    def stop(number: int, _: object) -> None:
        received.append(number)
        sys.stderr = open(os.devnull, "w")  # noqa: PTH123, SIM115 - threads and destructors would complain
        signal.signal(number, signal.SIG_DFL)  # A second signal ends the process at once.
        raise KeyboardInterrupt

    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        # Windows has no SIGHUP, and `nohup` asks us to ignore it.
        if (number := getattr(signal, name, None)) and signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, stop)
    return received
