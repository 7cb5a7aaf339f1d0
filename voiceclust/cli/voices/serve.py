from voiceclust.cli.parser import command_parser, keywords, positive
from voiceclust.server.serving import DEFAULT_PORT, KEY_VARIABLE, serve


def main(arguments: list[str]) -> None:
    parser = command_parser(
        "serve",
        "Offer voices to other programs, through OpenAI's speech API and Home Assistant's Wyoming protocol.",
        "voiceclust serve demo.voice --wyoming 10200",
    )
    parser.add_argument(
        "voices", nargs="+", metavar="VOICE", help="a voice or an .htsvoice; the first is the default"
    )
    parser.add_argument(
        "--port", type=int, metavar="N", help=f"for HTTP; 0 takes a free one (default: {DEFAULT_PORT})"
    )
    parser.add_argument("--wyoming", type=int, metavar="PORT", help="also speak Wyoming, on this port")
    parser.add_argument(
        "--host", metavar="ADDRESS", help="such as 0.0.0.0, to let other machines in (default: 127.0.0.1)"
    )
    parser.add_argument(
        "--key",
        help=f"the API key that HTTP clients must send (default: ${KEY_VARIABLE}; with --host, a new one)",
    )
    parser.add_argument(
        "--language", metavar="CODE", help="the language of a voice that does not know its own"
    )
    parser.add_argument(
        "--workers",
        type=positive,
        metavar="N",
        help="processes that make sound (default: the cores, up to 4)",
    )
    serve(**keywords(parser.parse_intermixed_args(arguments)))
