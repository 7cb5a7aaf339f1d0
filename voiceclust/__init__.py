"""Decision-tree clustering for speech synthesis. docs/python.md lists the public API.

Names are imported when first used, so that a command starts without the ones it does not need.
"""

import importlib
from typing import TYPE_CHECKING, Any

from voiceclust.errors import VoiceclustError, VoiceclustWarning

if TYPE_CHECKING:
    from voiceclust import durations as durations
    from voiceclust.corpus.aligning.aligner import Aligner as Aligner
    from voiceclust.corpus.aligning.aligner import open_aligner as open_aligner
    from voiceclust.corpus.aligning.textgrids import align as align
    from voiceclust.corpus.checking.check import check as check
    from voiceclust.corpus.corpus import Corpus as Corpus
    from voiceclust.corpus.features.phone_table import features as features
    from voiceclust.corpus.reading import read_corpus as read_corpus
    from voiceclust.executor import Executor as Executor
    from voiceclust.formats.htsvoice import read_htsvoice as read_htsvoice
    from voiceclust.models import export as export
    from voiceclust.report import show as show
    from voiceclust.report import tree_graphviz as tree_graphviz
    from voiceclust.report import tree_text as tree_text
    from voiceclust.report import write_report as write_report
    from voiceclust.synthesis.any_voice import open_any_voice as open_any_voice
    from voiceclust.synthesis.evaluation.evaluate import evaluate as evaluate
    from voiceclust.synthesis.packing.pack import pack as pack
    from voiceclust.synthesis.screen_reader.install import add_to_speechd as add_to_speechd
    from voiceclust.synthesis.speaking import save_speech as save_speech
    from voiceclust.synthesis.speaking import speak as speak
    from voiceclust.synthesis.speaking import speak_pieces as speak_pieces
    from voiceclust.tabular.c45 import fit_c45 as fit_c45
    from voiceclust.tabular.c45_run import run_c45 as run_c45
    from voiceclust.tabular.cart import fit_cart as fit_cart
    from voiceclust.tabular.cart import run_cart as run_cart
    from voiceclust.tabular.cross_validation import cross_validate as cross_validate
    from voiceclust.tabular.model import classify_cases as classify_cases
    from voiceclust.tabular.model import load_table_model as load_table_model
    from voiceclust.tabular.reading import read_dataset as read_dataset
    from voiceclust.tabular.wagon.build import wagon as wagon
    from voiceclust.tabular.wagon.estdir import make_estdir as make_estdir
    from voiceclust.tabular.wagon.inputs import make_wagon_desc as make_wagon_desc
    from voiceclust.tabular.wagon.testing import wagon_test as wagon_test
    from voiceclust.text.front_end import make_front_end as make_front_end
    from voiceclust.text.lts.training import lts as lts
    from voiceclust.trees.table import Column as Column
    from voiceclust.trees.table import Table as Table
    from voiceclust.tying.hhed import hhed as hhed
    from voiceclust.tying.labels import write_full_context_labels as write_full_context_labels
    from voiceclust.tying.questions import make_questions as make_questions
    from voiceclust.tying.tie import tie as tie
    from voiceclust.units.building.build import build as build
    from voiceclust.units.tables import distances as distances
    from voiceclust.units.voice import Voice as Voice
    from voiceclust.units.voice import open_voice as open_voice

__version__ = "0.2.0"

_MODULES = {
    "corpus.aligning.aligner": ["Aligner", "open_aligner"],
    "corpus.aligning.textgrids": ["align"],
    "corpus.checking.check": ["check"],
    "corpus.corpus": ["Corpus"],
    "corpus.features.phone_table": ["features"],
    "corpus.reading": ["read_corpus"],
    "executor": ["Executor"],
    "formats.htsvoice": ["read_htsvoice"],
    "models": ["export"],
    "report": ["show", "tree_graphviz", "tree_text", "write_report"],
    "synthesis.any_voice": ["open_any_voice"],
    "synthesis.evaluation.evaluate": ["evaluate"],
    "synthesis.packing.pack": ["pack"],
    "synthesis.screen_reader.install": ["add_to_speechd"],
    "synthesis.speaking": ["save_speech", "speak", "speak_pieces"],
    "tabular.c45": ["fit_c45"],
    "tabular.c45_run": ["run_c45"],
    "tabular.cart": ["fit_cart", "run_cart"],
    "tabular.cross_validation": ["cross_validate"],
    "tabular.model": ["classify_cases", "load_table_model"],
    "tabular.reading": ["read_dataset"],
    "tabular.wagon.build": ["wagon"],
    "tabular.wagon.estdir": ["make_estdir"],
    "tabular.wagon.inputs": ["make_wagon_desc"],
    "tabular.wagon.testing": ["wagon_test"],
    "text.front_end": ["make_front_end"],
    "text.lts.training": ["lts"],
    "trees.table": ["Column", "Table"],
    "tying.hhed": ["hhed"],
    "tying.labels": ["write_full_context_labels"],
    "tying.questions": ["make_questions"],
    "tying.tie": ["tie"],
    "units.building.build": ["build"],
    "units.tables": ["distances"],
    "units.voice": ["Voice", "open_voice"],
}
__all__ = ["VoiceclustError", "VoiceclustWarning", "durations"]
__all__ += [name for names in _MODULES.values() for name in names]


def __getattr__(name: str) -> Any:
    if name == "durations":
        return importlib.import_module(f"{__name__}.durations")
    for module, names in _MODULES.items():
        if name in names:
            return getattr(importlib.import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
