"""voiceclust durations train | test | predict"""

import json
import os
import sys
from collections.abc import Sequence

from voiceclust import durations
from voiceclust.cli.corpora.corpus_options import (
    add_corpus_arguments,
    add_label_arguments,
    corpus_from,
    executor_from,
)
from voiceclust.cli.parser import command_parser
from voiceclust.corpus.corpus import Corpus
from voiceclust.corpus.features.user_values import parse_settings, with_own_features
from voiceclust.corpus.reading import read_corpus, read_utterance
from voiceclust.durations.boosting import require_lightgbm
from voiceclust.durations.timing import FORMS, FRAME_SHIFT, save_all
from voiceclust.errors import suggestion
from voiceclust.formats.files import check_writable
from voiceclust.formats.model_file import model_kind

_ACTIONS = """\
Model the durations of phones and pauses, from labels alone.

  train CORPUS -o MODEL [--boost]   learn a tree, or an ensemble
  test MODEL CORPUS [--json]        score a model on labels with times
  predict MODEL LABELS              time labels, or a string of phones

`voiceclust durations ACTION --help` gives an action's options."""


def _telling_left_out(corpus: Corpus) -> Corpus:
    """The corpus, once the user has been told of any utterances that could not be aligned."""
    if corpus.left_out:
        print(corpus.summary(), file=sys.stderr)
    return corpus


def _train(arguments: Sequence[str]) -> None:
    parser = command_parser(
        "durations train",
        "Learn the durations of a corpus's phones and pauses. No audio is needed, and there is nothing to tune.",
        "voiceclust durations train data/demo -o demo.durations",
    )
    add_corpus_arguments(parser)
    parser.add_argument("-o", "--output", required=True, metavar="MODEL")
    parser.add_argument("--boost", action="store_true", help="an ensemble, more exact than the readable tree")
    options = parser.parse_args(arguments)
    check_writable(options.output, model_kind("durations"))
    if options.boost:
        require_lightgbm()
    model = durations.train(
        _telling_left_out(corpus_from(options)), boost=options.boost, executor=executor_from(options)
    )
    model.save(options.output)
    print(model.summary())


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
    model = durations.load(options.model)
    corpus = corpus_from(options, phoneset=options.phoneset or model.phoneset, front_end=model.front_end)
    result = durations.test(model, _telling_left_out(corpus))
    print(json.dumps(result.to_json(), indent=2) if options.json else result.summary())


def _predict(arguments: Sequence[str]) -> None:
    parser = command_parser(
        "durations predict",
        "Predict durations. Any times that the labels have are ignored.",
        'voiceclust durations predict demo.durations "sil HH AH0 L OW1 | W ER1 L D sil" -o hello.TextGrid',
    )
    parser.add_argument("model", metavar="MODEL")
    parser.add_argument(
        "labels", metavar="LABELS", help="a label file, a folder of them, or phones with | between words"
    )
    parser.add_argument("-o", "--output", metavar="PATH", help="a file, or a folder for a folder's labels")
    parser.add_argument("--format", choices=FORMS, help="default: as the output's extension says, or table")
    parser.add_argument("--rate", type=float, default=1, help="1 is the corpus's rate, and 2 twice as fast")
    parser.add_argument(
        "--frame-shift",
        type=float,
        metavar="MS",
        help=f"write frame counts (default: {1000 * FRAME_SHIFT:g})",
    )
    parser.add_argument("--only", metavar="LIST", help="which of a folder's utterances to time")
    parser.add_argument(
        "--feature",
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="one of your own features: style=calm",
    )
    add_label_arguments(parser)
    options = parser.parse_args(arguments)
    if options.frame_shift is not None and options.format not in (None, "frames"):
        parser.error("--frame-shift goes with --format frames")
    form = options.format if options.frame_shift is None else "frames"
    shift = FRAME_SHIFT if options.frame_shift is None else options.frame_shift / 1000
    model, choices = durations.load(options.model), {"tier": options.tier, "speaker": options.speaker}
    own = parse_settings(options.feature)
    for name in own:
        if name not in model.own_features:
            parser.error(f"the model has no feature {name!r} of yours{suggestion(name, model.own_features)}")
    if os.path.isdir(options.labels):  # noqa: PTH112 (Path refuses a long string)
        if options.output is None:
            parser.error("a folder of labels needs -o FOLDER")
        corpus = read_corpus(
            options.labels, only=options.only, phoneset=model.phoneset, front_end=model.front_end, **choices
        )
        corpus = _telling_left_out(corpus).with_features(own)
        timings = durations.predict_all(model, corpus, rate=options.rate)
        save_all(timings, options.output, form or "textgrid", frame_shift=shift)
    else:
        if options.only:
            parser.error("--only goes with a folder of labels")
        utterance = read_utterance(options.labels, model.phoneset, **choices)
        utterance = with_own_features([utterance], own)[0]
        timings = [durations.predict(model, utterance, rate=options.rate)]
        if options.output is None:
            sys.stdout.write(timings[0].format(form or "table", frame_shift=shift))
        else:
            timings[0].save(options.output, form, frame_shift=shift)
    if unseen := durations.unseen_phones(model, (timing.utterance for timing in timings)):
        basis = "from distinctive features" if model.phoneset.features else "as an average phone"
        print(f"never seen in training, so predicted {basis}: {' '.join(unseen)}", file=sys.stderr)


def main(arguments: Sequence[str]) -> None:
    actions = {"train": _train, "test": _test, "predict": _predict}
    parser = command_parser("durations", _ACTIONS, "voiceclust durations train data/demo -o demo.durations")
    parser.add_argument("action", choices=actions)
    actions[parser.parse_args(arguments[:1]).action](arguments[1:])
