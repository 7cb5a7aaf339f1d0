import json

from voiceclust.cli.corpora.corpus_options import add_corpus_arguments
from voiceclust.cli.parser import command_parser, keywords, positive
from voiceclust.cli.voices.voice_options import add_voice_arguments
from voiceclust.synthesis.evaluation.evaluate import VoiceScores, evaluate
from voiceclust.synthesis.evaluation.recognition import DEFAULT_RECOGNISER
from voiceclust.synthesis.voices import synthesiser_of

_TITLES = {
    "mcd_db": "spectral distortion, dB",
    "pitch_semitones": "pitch error, semitones",
    "duration_ms": "duration error, ms",
    "joins": "joins a phone",
    "jump_db": "spectrum's jump at joins, dB",
    "natural_jump_db": "  in the recordings",
    "jump_semitones": "pitch's jump at joins, semitones",
    "natural_jump_semitones": "  in the recordings",
    "opinion": "predicted opinion, 1 to 5",
    "natural_opinion": "  of the recordings",
    "character_errors": "recogniser's character errors, %",
    "natural_character_errors": "  in the recordings",
    "mean_candidate_db": "mean of a unit's candidates, dB",
    "best_candidate_db": "best of them, dB",
}


def main(arguments: list[str]) -> None:
    parser = command_parser(
        "evaluate",
        "Speak held-out sentences, and compare the sound with their recordings.",
        "voiceclust evaluate my.voice my-corpus --only held-out.txt",
    )
    add_voice_arguments(parser, "--voice-audio")  # --audio is for the held-out corpus
    add_corpus_arguments(parser)
    parser.add_argument("--count", type=positive, metavar="N", help="candidates to score (default: 20)")
    parser.add_argument("--durations", metavar="MODEL", help="speak with this duration model")
    parser.add_argument(
        "--opinion", action="store_true", help="also predict listeners' opinion (the `opinion` extra)"
    )
    parser.add_argument(
        "--recogniser",
        nargs="?",
        const=DEFAULT_RECOGNISER,
        metavar="MODEL",
        help=f"also count a speech recogniser's errors (the `recogniser` extra; default: {DEFAULT_RECOGNISER})",
    )
    parser.add_argument("--json", action="store_true", help="with the scores of each sentence")
    options = parser.parse_args(arguments)

    voice = synthesiser_of(options.voice, options.voice_audio)
    if voice.front_end is not None and (options.language or options.lexicon):
        parser.error("the voice has its own way to read transcripts; give no --language or --lexicon")
    scores = evaluate(voice, **keywords(options, "voice", "voice_audio", "json"))
    print(json.dumps(vars(scores)) if options.json else _as_text(scores))


def _as_text(scores: VoiceScores) -> str:
    lines = [
        f"{len(scores.sentences):,} held-out sentences, {scores.units:,} phones; means, with 95% intervals"
    ]
    for name, title in _TITLES.items():
        if (mean := getattr(scores, name)) is not None:
            lines.append(f"{title:<34}{mean:6.2f}")
            if name in scores.intervals:
                lines[-1] += " ({:.2f} to {:.2f})".format(*scores.intervals[name])
    return "\n".join(lines)
