"""Which stretch of a text each phrase of a recording says, if any.

A phrase either goes on reading where the last one stopped, or is something else, such as music or an announcement.
In a pause the reader may also jump to any other place, which covers what is skipped and what is read twice.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from voiceclust.corpus.books.chain import Chain, any_phones
from voiceclust.corpus.books.phrases import Phrase
from voiceclust.hmm.forward_backward import occupancies

_TEMPER = 0.2  # Likelihoods are raised to this power, as neighbouring steps are far from independent.
_WORST_SCORE = -4.0  # A score is floored so far below the step's best, so that odd steps rule no path out.
_JUMP, _OTHER_SOUND, _OTHER_SOUND_IF_INSISTING = (
    0.003,
    0.01,
    1e-12,
)  # These are probabilities, for each phrase.
# A run of phrases with less evidence may match by chance, which has many places in a text to choose from.
_LEAST_EVIDENCE, _LEAST_EVIDENCE_IF_EXPECTED = 25, 3


@dataclass(frozen=True, eq=False)
class PhoneModel:
    coefficients: np.ndarray  # (states, width), as `SharedCovariance` has them
    shares: np.ndarray  # how common each phone is in the text

    def likelihoods(self, observed: np.ndarray) -> np.ndarray:
        """(steps, states), beside each step's likeliest state."""
        scores = observed @ (_TEMPER * self.coefficients.T)
        return np.exp(np.maximum(scores - scores.max(axis=1, keepdims=True), _WORST_SCORE))


class Match(NamedTuple):
    """A phrase that says the nodes of the chain from `first` to `last`, inclusive."""

    phrase: Phrase
    first: int
    last: int
    evidence: float  # how much likelier the sound is as this text than as any phones, as a logarithm

    def judged_by(self, chain: Chain, model: PhoneModel) -> float:
        """Its evidence by another model."""
        likelihoods = model.likelihoods(self.phrase.observed)
        leading, as_text = chain.part(self.first, self.last + 1).backward(likelihoods)
        return float(np.log(max(leading[0], 1e-30)) + as_text - any_phones(likelihoods, model.shares))

    def occupancies(self, chain: Chain, model: PhoneModel) -> csr_array:
        """How likely each of its nodes is at each of its steps: (steps, nodes)."""
        part = chain.part(self.first, self.last + 1)
        graph, observed = part.graph(), self.phrase.observed
        # The search lets a phrase's first step leave its first node, and so may have needed one step less.
        observed = np.vstack([observed[:1], observed]) if graph.shortest_path > len(observed) else observed
        found = occupancies(graph, np.pad(part.states, 1), observed, _TEMPER * model.coefficients)
        return found[-len(self.phrase.observed) :, 1:-1]


def search(
    phrases: Sequence[Phrase],
    chain: Chain,
    model: PhoneModel,
    nodes: range,
    expected: int,
    *,
    insist: bool = False,
) -> list[Match]:
    """Match successive phrases to some `nodes` of the chain. The reader is `expected` to start at one of them.

    To `insist` is to take a phrase for other sound only if it is very unlike any text.
    """
    other_sound = _OTHER_SOUND_IF_INSISTING if insist else _OTHER_SOUND
    part = chain.part(nodes.start, nodes.stop)
    landing = part.jumping / max(part.jumping.sum(), 1)
    likelihoods = [model.likelihoods(phrase.observed) for phrase in phrases]
    as_any = [any_phones(own, model.shares) for own in likelihoods]

    def jumped(ended: np.ndarray) -> np.ndarray:
        # A jump from the middle of a word is rare, but without it a path could be stuck there.
        return np.float32(_JUMP * (ended @ part.jumping + _JUMP)) * landing

    # For each pause, how likely the reader is to have reached each node.
    reached = [landing / 2]
    if expected in nodes:
        reached[0][expected - nodes.start] += 0.5
    for own, other in zip(likelihoods, as_any, strict=True):
        before = reached[-1] + jumped(reached[-1])
        after, as_text = part.forward(before, own)
        share = np.exp(as_text - np.logaddexp(as_text, other + np.log(other_sound)))
        after = np.float32(share) * after + np.float32(1 - share) * before
        reached.append(np.where(after > 1e-30, after, 0))

    matches, node = [], int(reached.pop().argmax())
    for phrase, own, other, ended in reversed(list(zip(phrases, likelihoods, as_any, reached, strict=True))):
        jumps = jumped(ended)
        near = slice(max(node - 2 * len(own), 0), node + 1)
        before = (ended[near] + jumps[near]).astype(float)
        leading, as_text = part.part(near.start, near.stop).backward(own)
        starts = before * leading
        if (
            starts.any()
            and np.log(starts.sum()) + as_text > np.log(before[-1] * other_sound + 1e-300) + other
        ):
            start = int(starts.argmax())
            evidence = float(np.log(leading[start]) + as_text - other)
            matches.append(Match(phrase, nodes.start + near.start + start, nodes.start + node, evidence))
            node = near.start + start
        if jumps[node] > ended[node]:
            node = int((ended * (part.jumping + _JUMP)).argmax())
    return matches[::-1]


def without_chance_matches(matches: Sequence[Match], expected: int) -> list[Match]:
    """Those in runs that are too good for chance. In a run, each match goes on where the last one stopped."""
    runs: list[list[Match]] = []
    for match in matches:
        if not runs or runs[-1][-1].last != match.first:
            runs.append([])
        runs[-1].append(match)

    def is_sure(run: list[Match]) -> bool:
        least = _LEAST_EVIDENCE_IF_EXPECTED if run[0].first == expected else _LEAST_EVIDENCE
        return sum(match.evidence for match in run) >= least

    return [match for run in runs if is_sure(run) for match in run]
