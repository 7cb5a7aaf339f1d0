import json

from voiceclust.cli.corpora.corpus_options import add_corpus_arguments, corpus_from, executor_from
from voiceclust.cli.parser import command_parser, positive
from voiceclust.cli.voices.voice_options import add_voice_arguments, voice_from
from voiceclust.synthesis.evaluation import evaluate


def main(arguments: list[str]) -> None:
    parser = command_parser(
        "evaluate",
        "Compare the units that a voice offers and selects with held-out recordings.",
        "voiceclust evaluate my.voice my-corpus --only held-out.txt",
    )
    add_voice_arguments(parser, "--voice-audio")  # --audio is for the held-out corpus
    add_corpus_arguments(parser)
    parser.add_argument(
        "--count", type=positive, default=20, metavar="N", help="candidates to score (default: 20)"
    )
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args(arguments)

    scores = evaluate(
        voice_from(options),
        corpus_from(options),
        count=options.count,
        join_weight=options.join_weight,
        executor=executor_from(options),
    )
    text = (
        f"{scores.units:,} held-out units\n"
        f"candidates: mean {scores.mean_candidate_db:.3f} dB, best {scores.best_candidate_db:.3f} dB\n"
        f"selected: {scores.mcd_db:.3f} dB, duration error {scores.duration_ms:.1f} ms, joins {scores.joins:.3f}"
    )
    print(json.dumps(vars(scores)) if options.json else text)
