import argparse
import os
import re
from collections.abc import Sequence
from pathlib import Path

from voiceclust import __version__
from voiceclust.cli.parser import command_parser, keywords, positive
from voiceclust.errors import VoiceclustError
from voiceclust.formats.htk import NeedsRealHhed
from voiceclust.formats.htk.htk_config import read_hhed_config
from voiceclust.tying.hhed import hhed, run_or_pass_on

_REAL_HHED = "VOICECLUST_REAL_HHED"
_OTHER_FLAG = re.compile(r"-[b-gjklnoqtux-zE-GI-LN-SUW-Z]")


def main(arguments: Sequence[str]) -> int:
    own_parser = argparse.ArgumentParser("voiceclust hhed", add_help=False, allow_abbrev=False)
    _add_own_options(own_parser)
    own, for_hhed = own_parser.parse_known_args(arguments)
    if own.real_hhed and not {"-h", "--help"} & set(arguments):
        # The real HHEd must get the arguments as they are, also those that `hhed` has no keyword for.
        return run_or_pass_on(lambda: _run(arguments), own.real_hhed, for_hhed, own.leaves)
    try:
        _run(arguments)
    except NeedsRealHhed as error:
        raise VoiceclustError(f"{error}. With --real-hhed PROGRAM, such a call goes on to HHEd") from None
    return 0


def _add_own_options(parser: argparse.ArgumentParser) -> None:
    """Add the options that HHEd lacks."""
    add = parser.add_argument
    add(
        "--real-hhed",
        default=os.environ.get(_REAL_HHED),
        metavar="PROGRAM",
        help=f"pass it scripts without TB, and what only it can do (default: ${_REAL_HHED})",
    )
    add("--leaves", type=positive, metavar="N", help="stop each tree at this many leaves")
    add("--workers", type=positive, metavar="N", help="threads (default: one a core)")


def _parser() -> argparse.ArgumentParser:
    parser = command_parser(
        "hhed",
        "Tie HMM states as HHEd does. The script may use RO, LS, TR, QS, CQS, TB, ST, LT, AU and CO.",
        "voiceclust hhed -B -C trn.cnf -p -i -m -a 1.0 -H untied.mmf -w tied.mmf cluster.hed full.list",
    )
    add = parser.add_argument
    add("script", help="the edit script")
    add("model_list", metavar="list", help="the models' names, one a line")
    add(
        "-H", dest="models", action="append", required=True, metavar="MMF", help="load models, text or binary"
    )
    add("-w", dest="output", metavar="MMF", help="write all models to this file")
    add("-M", dest="folder", metavar="DIR", help="write the models into this folder")
    add("-B", dest="binary", action="store_true", help="write them in binary")
    add("-C", dest="configs", action="append", default=[], metavar="FILE", help="a configuration file")
    add("-m", dest="mdl", action="store_true", help="stop by minimum description length, not TB's threshold")
    add("-a", dest="mdl_factor", type=float, metavar="F", help="the MDL factor (default: 1)")
    add("-i", dest="ignore_stream_weights", action="store_true", help="ignore stream weights")
    add("-v", dest="min_variance", type=float, metavar="F", help="the floor where the MMF has none")
    add("-T", dest="trace", type=int, default=0, metavar="N", help="above 0, print a line for each tree")
    add("-A", dest="echo", action="store_true", help="print the command line")
    add("-V", dest="version", action="store_true", help="print the version")
    add(
        "-p",
        dest="name_trees_by_pattern",
        action="store_true",
        help="name trees by TB's patterns, not by centre phone",
    )
    add("-s", dest="single_tree", action="store_true", help="let every tree serve all phones")
    add("-D", action="store_true", help="accepted; no effect")
    add("-r", type=int, metavar="N", help="HHEd's memory mode: accepted; no effect")
    _add_own_options(parser)
    return parser


def _run(arguments: Sequence[str]) -> None:
    if flag := next(filter(_OTHER_FLAG.fullmatch, arguments), None):
        raise NeedsRealHhed(f"HHEd's flag {flag} is not supported")
    options = _parser().parse_args(arguments)
    if options.output is None and (options.folder is None or len(options.models) > 1):
        raise NeedsRealHhed("name the output with -w MMF; -M DIR alone is enough only for one -H file")
    if options.folder:
        options.output = Path(options.folder) / Path(options.output or options.models[0]).name
    if options.echo:
        print("voiceclust hhed", *arguments)
    if options.version:
        print(f"voiceclust {__version__}")

    # Unlike the keyword, HHEd's -a alone does not turn MDL on.
    if not (options.mdl or (options.leaves is None and read_hhed_config(options.configs).apply_mdl)):
        options.mdl_factor = None
    options.trace = print if options.trace else None
    hhed(**keywords(options, "folder", "echo", "version", "D", "r", "real_hhed"))
