import os
import sys
from collections.abc import Iterator

from voiceclust.cli.corpora.corpus_options import add_label_arguments
from voiceclust.cli.parser import command_parser
from voiceclust.cli.voices.voice_options import add_voice_arguments
from voiceclust.corpus.features.user_values import parse_settings
from voiceclust.errors import VoiceclustError, warn
from voiceclust.formats.audio_output import STANDARD_OUTPUT
from voiceclust.synthesis.speaking import save_speech, speak_pieces, warn_of_unreadable


def main(arguments: list[str]) -> None:
    parser = command_parser(
        "speak",
        "Speak text or labels with a voice or an .htsvoice.",
        'voiceclust speak demo.voice --text "Good morning." -o morning.wav',
    )
    add_voice_arguments(parser)
    parser.add_argument(
        "labels", nargs="?", metavar="LABELS", help="a label file, or phones with | between words"
    )
    parser.add_argument("--text", help="text to read in place of LABELS; - is standard input, in UTF-8")
    parser.add_argument("--text-file", metavar="FILE", help="a file of text to read in place of LABELS")
    parser.add_argument("--ssml", action="store_true", help="the text is SSML")
    parser.add_argument(
        "--lexicon", metavar="FILE", help="words with their phones or respellings, to correct the text"
    )
    parser.add_argument(
        "-o",
        "--output",
        metavar="OUT",
        help="a .wav, .flac or other sound file; - is standard output",
    )
    parser.add_argument("--play", action="store_true", help="send the sound to the speakers as it is made")
    parser.add_argument(
        "--timings", metavar="FILE", help="also write subtitles (.srt, .vtt) or each word's times (.json)"
    )
    parser.add_argument(
        "--rate", type=float, default=1, metavar="R", help="the speed, from 0.5 to 6 (default: 1)"
    )
    parser.add_argument(
        "--pitch", type=float, default=0, metavar="SEMITONES", help="from -6 to 6 (default: 0)"
    )
    parser.add_argument(
        "--feature",
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="one of the voice's own features: a value, or one a phone between commas",
    )
    parser.add_argument("--durations", metavar="MODEL", help="prefer units as long as this model predicts")
    parser.add_argument("--follow-times", action="store_true", help="prefer units as long as the labels say")
    parser.add_argument("--textgrid", metavar="FILE", help="also write the chosen units")
    add_label_arguments(parser)
    options = parser.parse_intermixed_args(arguments)
    if [options.labels, options.text, options.text_file].count(None) != 2:
        parser.error("give either LABELS or --text or --text-file")
    if not (options.output or options.play or options.timings):
        parser.error("give -o OUT to write the sound, or --play to hear it")
    if options.text and "." in options.text and os.path.isfile(options.text):  # noqa: PTH113 - any text is safe
        warn("--text speaks this name; to speak what the file holds, use --text-file", options.text)

    is_stream = options.text == "-"
    pieces = speak_pieces(
        options.voice,
        options.labels,
        text=_standard_input() if is_stream else options.text,
        text_file=options.text_file,
        ssml=options.ssml,
        lexicon=options.lexicon,
        rate=options.rate,
        pitch=options.pitch,
        features=parse_settings(options.feature),
        durations=options.durations,
        follow_times=options.follow_times,
        join_weight=options.join_weight,
        audio=options.audio,
        tier=options.tier,
        speaker=options.speaker,
        on_unreadable=warn_of_unreadable if is_stream else None,
    )
    saved = save_speech(
        pieces, options.output, textgrid=options.textgrid, timings=options.timings, play=options.play
    )
    if (written := options.output or options.timings) not in (None, STANDARD_OUTPUT, "/dev/stdout"):
        print(f"wrote {written}: {saved.units} units, {saved.seconds:.2f} s")


def _standard_input() -> Iterator[str]:
    try:
        with open(sys.stdin.fileno(), encoding="utf-8-sig", closefd=False) as lines:
            yield from lines
    except UnicodeDecodeError:
        raise VoiceclustError("is not UTF-8; pass it through iconv first", "standard input") from None
