import json
import os
from collections.abc import Sequence

from voiceclust import durations
from voiceclust.cli.corpora.corpus_options import add_corpus_arguments, add_label_arguments
from voiceclust.cli.parser import command_parser, keywords
from voiceclust.corpus.features.user_values import parse_settings
from voiceclust.durations.timing import FORMATS, FRAME_SHIFT, format_and_shift

_ACTIONS = """\
Model the durations of phones and pauses, from labels alone.

  train CORPUS -o MODEL [--boost]   learn a tree, or an ensemble
  test MODEL CORPUS [--json]        score a model on labels with times
  predict MODEL LABELS              time labels or phones, or --text

`voiceclust durations ACTION --help` gives an action's options."""


def _train(arguments: Sequence[str]) -> None:
    parser = command_parser(
        "durations train",
        "Learn the durations of a corpus's phones and pauses. No audio is needed, and there is nothing to tune.",
        "voiceclust durations train data/demo -o demo.durations",
    )
    add_corpus_arguments(parser)
    parser.add_argument("-o", "--output", required=True, metavar="MODEL")
    parser.add_argument("--boost", action="store_true", help="an ensemble, more exact than the readable tree")
    print(durations.train(**keywords(parser.parse_args(arguments))).summary())


def _test(arguments: Sequence[str]) -> None:
    parser = command_parser(
        "durations test",
        "Score a model on the phones that are not pauses, overall and for each phone.\n"
        "Utterances that it was trained on are left out.",
        "voiceclust durations test demo.durations data/demo --only test.txt",
    )
    parser.add_argument("model", metavar="MODEL")
    add_corpus_arguments(parser)
    parser.add_argument("--json", action="store_true", help="keys: rmse_ms, correlation, mae_ms, phones, ...")
    options = parser.parse_args(arguments)
    result = durations.test(**keywords(options, "json"))
    print(json.dumps(result.to_json(), indent=2) if options.json else result.summary())


def _predict(arguments: Sequence[str]) -> None:
    parser = command_parser(
        "durations predict",
        "Predict durations. Any times that the labels have are ignored.",
        'voiceclust durations predict demo.durations "sil HH AH0 L OW1 | W ER1 L D sil" -o hello.TextGrid',
    )
    add = parser.add_argument
    add("model", metavar="MODEL")
    add("labels", nargs="?", metavar="LABELS", help="a label file or folder, or phones with | between words")
    add("--text", help="text to read in place of LABELS")
    add("--lexicon", metavar="FILE", help="a pronouncing dictionary for the text")
    add("-o", "--output", metavar="PATH", help="a file, or a folder for a folder's labels")
    add("--format", choices=FORMATS, help="default: as the output's extension says, or table")
    add("--rate", type=float, help="1 is the corpus's speed, and 2 twice as fast")
    add(
        "--frame-shift",
        type=float,
        metavar="MS",
        help=f"write frame counts (default: {1000 * FRAME_SHIFT:g})",
    )
    add("--only", metavar="LIST", help="which of a folder's utterances to time")
    add("--feature", action="append", dest="features", metavar="NAME=VALUE", help="one of your own features")
    add_label_arguments(parser)
    options = parser.parse_intermixed_args(arguments)
    # Path refuses a long string of phones, where os.path answers False.
    if options.output is None and os.path.isdir(options.labels or ""):  # noqa: PTH112
        parser.error("a folder of labels needs -o FOLDER")
    options.features = parse_settings(options.features or ())
    timing = durations.predict(**keywords(options))
    if options.output is None:
        format, shift = format_and_shift(options.format, options.frame_shift)
        print(timing.format(format or "table", shift=shift), end="")


def main(arguments: Sequence[str]) -> None:
    actions = {"train": _train, "test": _test, "predict": _predict}
    parser = command_parser("durations", _ACTIONS, "voiceclust durations train data/demo -o demo.durations")
    parser.add_argument("action", choices=actions)
    actions[parser.parse_args(arguments[:1]).action](arguments[1:])
