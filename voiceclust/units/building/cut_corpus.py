"""A corpus cut into units, with each unit's features."""

from contextlib import AbstractContextManager
from dataclasses import dataclass

from voiceclust.corpus.checking.corpus_fit import ready_for_voice
from voiceclust.corpus.corpus import Corpus
from voiceclust.corpus.learned_classes import with_learned_classes
from voiceclust.corpus.own_frames import GivenFrames, OwnFrames, find_own_frames
from voiceclust.errors import VoiceclustError
from voiceclust.executor import Executor
from voiceclust.signal.distances import Distance
from voiceclust.speech.context import Context, varying
from voiceclust.trees.table import Table
from voiceclust.units.building.measuring import measure_units
from voiceclust.units.building.store import Store
from voiceclust.units.inventory import Inventory, cut_units


@dataclass(frozen=True, eq=False)
class CutCorpus:
    corpus: Corpus
    lengths: list[tuple[float, int]]  # each recording's seconds and rate
    inventory: Inventory
    table: Table  # a row for each unit

    @classmethod
    def of(cls, corpus: Corpus, unit: str, executor: Executor) -> "CutCorpus":
        corpus = with_learned_classes(ready_for_voice(corpus, executor), executor=executor)
        inventory = cut_units(corpus.utterances, unit)
        if not len(inventory):
            wanted = "two neighbouring phones" if unit == "diphone" else "phones"
            raise VoiceclustError(f"has no {wanted} that are aligned and not empty", corpus.folder)
        table = Context(corpus.utterances, corpus.phoneset).table(corpus.feature_names)
        return cls(corpus, corpus.require_audio(), inventory, varying(table.take(inventory.segment)))

    def own_frames(self, given: GivenFrames | None) -> list[OwnFrames]:
        if given is None:
            return []
        names = [utterance.name for utterance in self.corpus.utterances]
        return find_own_frames(given, names, [seconds for seconds, _ in self.lengths])

    def measured(
        self, distance: Distance | None, frames: list[OwnFrames] | None, executor: Executor
    ) -> AbstractContextManager[Store]:
        return measure_units(self.inventory, self.corpus.survey(executor).clips, frames, distance, executor)
