from voiceclust.cli.parser import command_parser
from voiceclust.synthesis.packing.pack import pack
from voiceclust.units.voice import open_voice


def main(arguments: list[str]) -> None:
    parser = command_parser(
        "pack",
        "Write a voice as one file that speaks without its corpus. The file holds the speaker's recordings.",
        "voiceclust pack demo.voice -o packed.voice --size 25MB",
    )
    add = parser.add_argument
    add("voice", metavar="VOICE")
    add("-o", "--output", required=True, metavar="FILE")
    add("--size", metavar="SIZE", help="drop the least useful units to fit, for example, 25MB")
    add("--durations", metavar="MODEL", help="a duration model for it to speak with")
    add("--audio", metavar="DIR", help="the folder of the voice's corpus, if it has moved")
    options = parser.parse_args(arguments)

    voice = open_voice(options.voice, audio=options.audio)
    packed = pack(voice, options.output, size=options.size, durations=options.durations)
    kept, before = int(packed.units.kept.sum()), int(voice.units.kept.sum())
    print(f"wrote {options.output}: {packed.size() / 1e6:.1f} MB, with {kept:,} of {before:,} units")
