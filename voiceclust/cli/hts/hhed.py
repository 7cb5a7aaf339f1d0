"""voiceclust hhed"""

import re
import sys
from collections.abc import Sequence
from pathlib import Path

from voiceclust import __version__
from voiceclust.cli.parser import command_parser, positive
from voiceclust.errors import VoiceclustError


def main(arguments: Sequence[str]) -> None:
    parser = command_parser(
        "hhed",
        "Tie HMM states as HHEd does. The script may use RO, LS, TR, QS, CQS, TB, ST, LT, AU and CO.",
        "voiceclust hhed -B -C trn.cnf -p -i -m -a 1.0 -H untied.mmf -w tied.mmf cluster.hed full.list",
    )
    add = parser.add_argument
    add("script", help="the edit script")
    add("list", help="the models' names, one a line")
    add(
        "-H", dest="models", action="append", required=True, metavar="MMF", help="load models, text or binary"
    )
    add("-w", dest="output", metavar="MMF", help="write all models to this file")
    add("-M", dest="folder", metavar="DIR", help="write the models into this folder")
    add("-B", dest="binary", action="store_true", help="write them in binary")
    add("-C", dest="configs", action="append", default=[], metavar="FILE", help="a configuration file")
    add("-m", dest="mdl", action="store_true", help="stop by minimum description length, not TB's threshold")
    add("-a", dest="factor", type=float, default=1.0, metavar="F", help="the MDL factor (default: 1)")
    add("-i", dest="ignore_weights", action="store_true", help="ignore stream weights")
    add("-v", dest="variance", type=float, default=1e-6, metavar="F", help="the floor where the MMF has none")
    add("-T", dest="trace", type=int, default=0, metavar="N", help="above 0, print a line for each tree")
    add("-A", dest="echo", action="store_true", help="print the command line")
    add("-V", dest="version", action="store_true", help="print the version")
    add("-p", "-s", "-D", action="store_true", help="accepted; no effect")
    add("-r", type=int, metavar="N", help="HHEd's memory mode: accepted; no effect")
    add("--leaves", type=positive, metavar="N", help="stop each tree at this many leaves")
    add("--workers", type=positive, metavar="N", help="threads (default: one a core)")
    for flag in arguments:
        if re.fullmatch(r"-[b-gjklnoqtux-zE-GI-LN-SUW-Z]", flag):
            raise VoiceclustError(f"HHEd's flag {flag} is not supported; see --help")
    options = parser.parse_args(arguments)
    if options.output is None and (options.folder is None or len(options.models) > 1):
        raise VoiceclustError("name the output with -w MMF; -M DIR alone is enough only for one -H file")
    output = options.output or options.models[0]
    if options.echo:
        print("voiceclust hhed", *arguments)
    if options.version:
        print(f"voiceclust {__version__}")

    from voiceclust.tying.hhed import hhed

    hhed(
        options.script,
        options.list,
        models=options.models,
        output=Path(options.folder) / Path(output).name if options.folder else output,
        configs=options.configs,
        binary=options.binary,
        mdl_factor=options.factor if options.mdl else None,
        leaves=options.leaves,
        min_variance=options.variance,
        ignore_stream_weights=options.ignore_weights,
        workers=options.workers,
        trace=print if options.trace else lambda message: None,
        warn=lambda message: print(f"voiceclust hhed: {message}", file=sys.stderr),
    )
