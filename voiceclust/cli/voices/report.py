from voiceclust.cli.parser import command_parser, positive


def main(arguments: list[str]) -> None:
    parser = command_parser(
        "report",
        "Show a voice, a duration model, a C4.5 or CART tree, a wagon tree, an .htsvoice or HTS trees:\n"
        "as one page that works offline, as indented text, or as Graphviz.",
        "voiceclust report demo.voice -o demo.html",
    )
    parser.add_argument("model", metavar="MODEL")
    parser.add_argument(
        "-o",
        "--output",
        metavar="FILE",
        help="FILE.html, FILE.txt, FILE.dot or FILE.gv (default: print text)",
    )
    parser.add_argument("--tree", metavar="NAME", help="one tree of many, such as a phone's, or MCP[2]")
    parser.add_argument("--depth", type=positive, metavar="N", help="stop text or a graph after N questions")
    parser.add_argument("--raw", action="store_true", help="questions in Festival's or HTS's form")
    parser.add_argument("--audio", metavar="DIR", help="the folder of a voice's corpus, if it has moved")
    parser.add_argument(
        "--no-sound", dest="sound", action="store_false", help="keep a voice's recordings out of its page"
    )
    options = parser.parse_args(arguments)

    from voiceclust.report import tree_text, write_report

    if options.output is None:
        print(tree_text(options.model, tree=options.tree, depth=options.depth, raw=options.raw), end="")
        return
    print(f"wrote {write_report(**vars(options)).path}")
