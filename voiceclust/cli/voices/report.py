from voiceclust.cli.parser import command_parser, positive
from voiceclust.report import tree_text, write_report


def main(arguments: list[str]) -> None:
    parser = command_parser(
        "report",
        "Show a voice, a duration model, a C4.5 or CART tree, a wagon tree, an .htsvoice or HTS trees:\n"
        "as one page that works offline, as indented text, or as Graphviz.",
        "voiceclust report demo.voice -o demo.html",
    )
    add = parser.add_argument
    add("model", metavar="MODEL")
    add(
        "-o",
        "--output",
        metavar="FILE",
        help="FILE.html, FILE.txt, FILE.dot or FILE.gv (default: print text)",
    )
    add("--tree", metavar="NAME", help="one tree of many, such as a phone's, or MCP[2]")
    add("--depth", type=positive, metavar="N", help="stop text or a graph after N questions")
    add("--raw", action="store_true", help="questions in Festival's or HTS's form")
    add("--audio", metavar="DIR", help="the folder of a voice's corpus, if it has moved")
    add("--no-sound", dest="sound", action="store_false", help="keep a voice's recordings out of its page")
    options = parser.parse_args(arguments)
    if options.output is None:
        print(tree_text(options.model, tree=options.tree, depth=options.depth, raw=options.raw), end="")
        return
    print(f"wrote {write_report(**vars(options)).path}")
