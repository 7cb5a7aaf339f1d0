import sys

from voiceclust.cli.corpora.corpus_options import add_corpus_arguments
from voiceclust.cli.parser import command_parser, keywords, positive
from voiceclust.corpus.checking.check import check
from voiceclust.corpus.checking.check_report import as_json, report_text


def main(arguments: list[str]) -> int:
    parser = command_parser(
        "check",
        "Find what is wrong with a corpus. The exit status is 1 if something would stop a build.",
        "voiceclust check data/demo --textgrids suspects",
    )
    add_corpus_arguments(parser)
    parser.add_argument("--json", action="store_true", help="print every finding as JSON")
    parser.add_argument("--top", type=positive, default=20, metavar="N", help="suspect units to list (20)")
    parser.add_argument("--textgrids", metavar="DIR", help="write the suspect units as TextGrids for Praat")
    options = parser.parse_args(arguments)
    findings = check(**keywords(options, "json"))
    print(as_json(findings) if options.json else report_text(findings))
    if options.textgrids:
        count = len({unit.utterance for unit in findings.units})
        print(f"wrote {count} TextGrids to {options.textgrids}", file=sys.stderr)
    return 1 if findings.errors else 0
