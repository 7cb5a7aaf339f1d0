"""Training the aligner's model from nothing, by Baum-Welch on a sample of the corpus.

Likelihoods are tempered. Neighbouring ticks are far from independent, so at full strength the first rough
model is sure of its mistakes and keeps them. Tempered, every likely boundary has a say.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, vstack

from voiceclust.corpus.aligning.contexts import ContextTrees, tie_contexts
from voiceclust.corpus.aligning.graphs import CONTEXT, script_graph
from voiceclust.corpus.aligning.scripts import PAUSE, Script
from voiceclust.executor import batches
from voiceclust.hmm.forward_backward import occupancies
from voiceclust.hmm.gaussians import SharedCovariance, own_variances
from voiceclust.hmm.ticks import LEVEL, STATES_A_PHONE, WIDTH
from voiceclust.trees.arrays import sum_by
from voiceclust.trees.threads import in_threads, serial_blas

TEMPER = 0.12  # the power to which likelihoods are raised
_SHARED_ROUNDS, _OWN_ROUNDS, _TIED_ROUNDS = 6, 4, 2
_LEAST_SPEECH_LEVEL = -7  # 30 dB below the loud frames
_UTTERANCES_A_PIECE = 16  # of work for a thread


@dataclass(frozen=True, eq=False)
class AcousticModel:
    monophones: SharedCovariance
    trees: ContextTrees
    coefficients: np.ndarray  # of the tied states, for `monophones.statistics`


def train_aligner(
    observed: Sequence[np.ndarray], scripts: Sequence[Script], phones: int, workers: int
) -> AcousticModel:
    """From each utterance's ticks and script: means alone, then variances too, then states in context."""
    states = phones * STATES_A_PHONE
    sample = _Sample(scripts, workers)
    untied = sample.contexts["state"]
    with serial_blas():
        products = np.sum([ticks.T.astype(float) @ ticks for ticks in observed], axis=0)
        sums = sum_by(np.concatenate(list(map(_flat_start, observed, scripts))), np.vstack(observed), states)
        monophones = SharedCovariance.fit(sums, products)
        for _ in range(_SHARED_ROUNDS):
            sums = sample.sums(observed, monophones.coefficients, untied, bins=untied, count=states)
            monophones = SharedCovariance.fit(sums, products)

        statistics = [monophones.statistics(ticks) for ticks in observed]
        # The same model as `monophones`, to begin with: the means, and variances of 1.
        means = sums @ monophones.whitening / np.maximum(sums[:, :1], 1)
        coefficients = own_variances(sums[:, :1] * np.hstack([np.ones((states, 1)), means, means**2 + 1]))
        for _ in range(_OWN_ROUNDS):
            coefficients = own_variances(
                sample.sums(statistics, coefficients, untied, bins=untied, count=states)
            )

        every = np.arange(len(untied))
        of_contexts = sample.sums(statistics, coefficients, untied, bins=every, count=len(every))
        trees = tie_contexts(sample.contexts, of_contexts[:, :WIDTH], states, workers)
        tied = trees.tied_states(sample.contexts)
        coefficients = own_variances(sum_by(tied, of_contexts, trees.leaves))
        for _ in range(_TIED_ROUNDS):
            coefficients = own_variances(
                sample.sums(statistics, coefficients, tied, bins=tied, count=trees.leaves)
            )
    return AcousticModel(monophones, trees, coefficients)


def _flat_start(observed: np.ndarray, script: Script) -> np.ndarray:
    """A first guess at each tick's state.

    The quiet ticks are pauses. The vowels share the loudest evenly, and the other phones the rest. In a long
    recording an even share is seconds out, and the loudness of vowels is all that the first round has to go by.
    """
    states = STATES_A_PHONE * PAUSE + np.arange(len(observed)) % STATES_A_PHONE
    is_spoken = (script.phones != PAUSE) & (script.variants == 0)
    phones, is_vowel = script.phones[is_spoken], script.is_vowel[is_spoken]
    loudest_first = np.argsort(-observed[:, LEVEL], kind="stable")
    in_speech = loudest_first[: np.count_nonzero(observed[:, LEVEL] > _LEAST_SPEECH_LEVEL)]
    in_vowels = len(in_speech) * is_vowel.sum() // max(len(phones), 1)
    for own, ticks in (phones[is_vowel], in_speech[:in_vowels]), (phones[~is_vowel], in_speech[in_vowels:]):
        if len(own):
            chain = (STATES_A_PHONE * own[:, None] + np.arange(STATES_A_PHONE)).ravel()
            states[np.sort(ticks)] = chain[np.arange(len(ticks)) * len(chain) // len(ticks)]
    return states


class _Sample:
    """The graphs of the utterances to train on, and the different contexts in them."""

    def __init__(self, scripts: Sequence[Script], workers: int):
        self._graphs, self._workers = [script_graph(script) for script in scripts], workers
        # A context's four fields fill eight bytes, and NumPy sorts integers far faster than records.
        packed = np.concatenate([graph.contexts.view(np.int64) for graph in self._graphs])
        distinct, places = np.unique(packed, return_inverse=True)
        self.contexts = distinct.view(CONTEXT)
        self._context_of_node = np.split(places, np.cumsum([len(graph.slots) for graph in self._graphs])[:-1])

    def sums(
        self,
        rows: Sequence[np.ndarray],
        coefficients: np.ndarray,
        states: np.ndarray,
        *,
        bins: np.ndarray,
        count: int,
    ) -> np.ndarray:
        """One round: each utterance's `rows`, added up in `count` bins by how likely each is at each tick.

        For each of `contexts`, `states` has its row of `coefficients` and `bins` its bin.
        """
        tempered = TEMPER * coefficients

        def in_bins(number: int) -> csr_array:
            contexts = self._context_of_node[number]
            found = occupancies(self._graphs[number].states, states[contexts], rows[number], tempered)
            return csr_array(
                (found.data, bins[contexts][found.indices], found.indptr), (found.shape[0], count)
            )

        def of_piece(numbers: Sequence[int]) -> np.ndarray:
            return vstack([in_bins(number) for number in numbers]).T @ np.vstack(
                [rows[number] for number in numbers]
            )

        pieces = batches(range(len(rows)), _UTTERANCES_A_PIECE)
        return sum(in_threads(of_piece, pieces, self._workers), np.zeros((count, rows[0].shape[1])))
