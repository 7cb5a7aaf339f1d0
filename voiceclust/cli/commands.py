"""The list of commands. Each is a module of its own name, in one of the sub-folders."""

# The commands of each sub-folder, and what each does.
_GROUPS = {
    "voices": {
        "build": "a voice from recordings, with transcripts or labels",
        "lookup": "candidate units for a phone in a context",
        "speak": "text or labels to sound",
        "evaluate": "score a voice on held-out utterances",
        "pack": "one file that speaks without the corpus",
        "export": "write a model for Festival or Flite",
        "speechd": "offer a voice to screen readers, through Speech Dispatcher",
        "serve_festival": "make the sound for Festival; an exported voice starts it",
        "report": "a page, a text or a graph that shows a model",
    },
    "corpora": {
        "align": "time the words and phones of transcripts, as TextGrids",
        "lts": "letter-to-sound trees from a pronouncing dictionary",
        "check": "find what is wrong with a corpus",
        "features": "a corpus's features, for wagon or as full-context labels",
        "distances": "a distance matrix and a feature table per unit type",
        "durations": "train, test and run a duration model",
    },
    "hts": {
        "questions": "an HTS question set for a corpus's phones",
        "tie": "tie HMM states and write an .htsvoice",
        "hhed": "HHEd's clustering commands, with its own flags",
    },
    "tables": {
        "xval": "cross-validate a tree on a table",
        "cart": "grow and prune a CART tree on a table",
        "c45": "C4.5, with Release 8's flags",
        "classify": "classify new cases with a saved tree",
        "wagon": "wagon, with its own flags",
        "wagon_test": "wagon_test, with its own flags",
        "make_wagon_desc": "a description file for a wagon table",
        "estdir": "an ESTDIR whose wagon tools are voiceclust's",
    },
}
COMMANDS = {name: summary for commands in _GROUPS.values() for name, summary in commands.items()}
MODULES = {name: f"voiceclust.cli.{group}.{name}" for group, commands in _GROUPS.items() for name in commands}
