import sys

from voiceclust.cli.corpora.corpus_options import add_label_arguments
from voiceclust.cli.parser import command_parser
from voiceclust.cli.voices.voice_options import add_voice_arguments, voice_from
from voiceclust.synthesis.speaking import speak


def main(arguments: list[str]) -> None:
    parser = command_parser(
        "speak",
        "Select a voice's units for some phones, and join them.",
        'voiceclust speak demo.voice "G UH1 D | M AO1 R N IH0 NG" -o morning.wav',
    )
    add_voice_arguments(parser)
    parser.add_argument("labels", metavar="LABELS", help="a label file, or phones with | between words")
    parser.add_argument("-o", "--output", required=True, metavar="OUT.wav")
    parser.add_argument("--textgrid", metavar="FILE", help="also write the chosen units")
    parser.add_argument("--follow-times", action="store_true", help="prefer units as long as the labels say")
    add_label_arguments(parser)
    options = parser.parse_args(arguments)

    speech = speak(
        voice_from(options),
        options.labels,
        options.output,
        textgrid=options.textgrid,
        tier=options.tier,
        speaker=options.speaker,
        join_weight=options.join_weight,
        follow_times=options.follow_times,
    )
    for missing, used in speech.substitutes.items():
        print(f"{missing} has no units; used {used}", file=sys.stderr)
    print(f"wrote {options.output}: {len(speech.units)} units, {len(speech.samples) / speech.rate:.2f} s")
