import json

from voiceclust.cli.parser import command_parser, positive
from voiceclust.errors import warn
from voiceclust.units.voice import open_voice

_ANSWERS = {True: "yes", False: "no", None: "both"}


def main(arguments: list[str]) -> None:
    parser = command_parser(
        "lookup",
        "List the best units for a phone in a context. A question about a feature that you leave out goes both ways.",
        "voiceclust lookup demo.voice AE1 p.name=K n.name=T --count 5 --path",
    )
    add = parser.add_argument
    add("voice", metavar="VOICE")
    add("phone", metavar="PHONE", help="a phone; a part of one, as a/1; or a diphone, as a-b")
    add("features", nargs="*", metavar="FEATURE=VALUE")
    add("--count", type=positive, default=10, metavar="N", help="candidates to list (default: 10)")
    add("--path", action="store_true", help="show the questions that were answered")
    add("--json", action="store_true")
    options = parser.parse_intermixed_args(arguments)
    for pair in options.features:
        if "=" not in pair:
            parser.error(f"{pair!r} is not FEATURE=VALUE")

    features = dict(pair.split("=", 1) for pair in options.features)
    found = open_voice(options.voice).lookup(options.phone, features, count=options.count)
    if found.substitute:
        warn(f"{options.phone} has no units; these are of {found.type}, the most similar")
    if options.json:
        path = [{"question": question, "answer": answer} for question, answer in found.path]
        candidates = [candidate._asdict() for candidate in found.candidates]
        about = {"type": found.type, "substitute": found.substitute, "path": path}
        print(json.dumps({**about, "leaves": len(found.leaves), "candidates": candidates}))
        return
    for question, answer in found.path if options.path else ():
        print(f"{_ANSWERS[answer]:<5}{question}")
    if options.path and len(found.leaves) > 1:
        print(f"the mean of {len(found.leaves):,} leaves")
    for utterance, start, end, cost in found.candidates:
        print(f"{utterance}\t{start:.3f}\t{end:.3f}\t{cost:.4f}")
