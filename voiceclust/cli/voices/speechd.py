from voiceclust.cli.parser import command_parser, keywords
from voiceclust.synthesis.screen_reader.install import MODULE, add_to_speechd


def main(arguments: list[str]) -> None:
    parser = command_parser(
        "speechd",
        "Offer a voice to screen readers, through Speech Dispatcher. Your settings and other modules stay.",
        "voiceclust speechd packed.voice --name anna",
    )
    parser.add_argument("voice", metavar="VOICE", help="a voice that reads text; a packed one is quickest")
    parser.add_argument("--name", help="what screen readers call it (default: the file's name)")
    parser.add_argument("--language", metavar="CODE", help="such as en or pt-BR (default: the front end's)")
    parser.add_argument("--home", metavar="DIR", help="write into this home folder, not your own")
    for path in add_to_speechd(**keywords(parser.parse_args(arguments))):
        print(f"wrote {path}")
    print(f'Restart Speech Dispatcher, then try: spd-say -o {MODULE} "Hello"')
