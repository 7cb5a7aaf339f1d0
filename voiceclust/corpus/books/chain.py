"""A book's text as one chain of HMM states, and how probability flows along it.

The aligner's beam follows one place in a text. Here the place is unknown, so every node is followed. That is quick
because nearly all arcs lead to one of the next two nodes, and the processor takes many such nodes at once.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numba
import numpy as np

from voiceclust.corpus.books.book_text import BookText
from voiceclust.hmm.forward_backward import StateGraph

STATES_A_PHONE = 2
PAUSE_STATE = 0  # A pause has only the first state of the phone 0.
STAY_IN_PHONE, STAY_IN_PAUSE = 0.62, 0.9  # A phone then lasts 80 ms on average.
# These two have an entry for each kind of break: none, a clause's and a sentence's.
_PAUSING = np.array([0.04, 0.5, 0.9])  # the probability of a pause
_JUMPING = np.array([0.02, 0.1, 1.0])  # how readily the reader leaves the text there, or takes it up again
_UNREAD = 0.5  # the probability that an optional word is passed over
_NEGLIGIBLE = np.float32(1e-30)  # Smaller numbers would slow float32 down.


@dataclass(frozen=True, eq=False)
class Chain:
    """A node for a pause at each place in the text, and between those the states of each word's phones."""

    states: np.ndarray  # (nodes,)
    weights: (
        np.ndarray
    )  # (3, nodes): of arriving from the node itself, from the one before, and from two before
    shortcuts: np.ndarray  # (arcs, 2): the sources and targets of the arcs past optional words, in order
    jumping: np.ndarray  # (nodes,) It is 0 but in pauses.
    places: np.ndarray  # (nodes,) twice the number of a pause's place, and one more in the word that follows

    @classmethod
    def of(cls, text: BookText, numbers: Mapping[str, int]) -> "Chain":
        """`numbers` has each phone's number."""
        sizes = np.ones(2 * len(text) + 1, np.intp)
        sizes[1::2] = [STATES_A_PHONE * len(own) for own in text.phones]
        places = np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)
        pauses = np.flatnonzero(places % 2 == 0)
        phones = np.array([numbers[phone] for own in text.phones for phone in own], np.intp)
        states = np.full(len(places), PAUSE_STATE, np.uint16)
        states[places % 2 == 1] = (STATES_A_PHONE * phones[:, None] + np.arange(STATES_A_PHONE)).ravel()
        # A verse's number that cannot be read is silent, or it would stand for any sound that the text lacks.
        marks = [word for word, _ in text.optional if not (text.has_phones(word) or text.is_unreadable[word])]
        states[np.isin(places, 2 * np.array(marks, np.intp) + 1)] = PAUSE_STATE

        pausing, leaving = _PAUSING[text.breaks], 1 - STAY_IN_PHONE
        weights = np.zeros((3, len(places)), np.float32)
        weights[0], weights[1] = STAY_IN_PHONE, leaving
        weights[0, pauses], weights[1, pauses] = STAY_IN_PAUSE, leaving * pausing
        weights[1, pauses[:-1] + 1] = 1 - STAY_IN_PAUSE
        weights[2, pauses[1:-1] + 1] = leaving * (1 - pausing[1:-1])
        jumping = np.zeros(len(places), np.float32)
        jumping[pauses] = _JUMPING[text.breaks]
        from_pause_to_pause = pauses[np.array(text.optional, np.intp).reshape(-1, 2)]
        shortcuts = np.vstack([from_pause_to_pause, from_pause_to_pause + np.array([-1, 1])])
        shortcuts = shortcuts[(shortcuts[:, 0] >= 0) & (shortcuts[:, 1] < len(places))]
        return cls(states, weights, shortcuts[np.argsort(shortcuts[:, 0], kind="stable")], jumping, places)

    def __len__(self) -> int:
        return len(self.states)

    def part(self, first: int, last: int) -> "Chain":
        """The nodes from `first` up to `last`."""
        inside = self.shortcuts[slice(*np.searchsorted(self.shortcuts[:, 0], [first, last]))]
        own = slice(first, last)
        return Chain(
            self.states[own],
            self.weights[:, own].copy(),
            inside[inside[:, 1] < last] - first,
            self.jumping[own],
            self.places[own],
        )

    def forward(self, before: np.ndarray, likelihoods: np.ndarray) -> tuple[np.ndarray, float]:
        """How likely each node is after some steps, from how likely it was `before` them.

        `likelihoods` is (steps, states). The result sums to 1, and comes with the logarithm of its true sum.
        """
        return _flow(before, likelihoods, self.states, self.weights, self.shortcuts)

    def backward(self, likelihoods: np.ndarray) -> tuple[np.ndarray, float]:
        """How likely the steps are to lead from each node to the last one, in the form that `forward` gives."""
        # This is the same flow through the mirrored chain, but each step is heard before its arc is taken.
        weights = np.zeros_like(self.weights)
        for distance in range(3):
            weights[distance, distance:] = self.weights[distance, distance:][::-1]
        states, shortcuts = self.states[::-1].copy(), len(self) - 1 - self.shortcuts[:, ::-1]
        last = np.zeros(len(self), np.float32)
        last[0] = likelihoods[-1, states[0]]
        reversed_steps = np.vstack([likelihoods[-2::-1], np.ones_like(likelihoods[:1])])
        shares, log_sum = _flow(last, reversed_steps, states, weights, np.ascontiguousarray(shortcuts))
        return shares[::-1], log_sum

    def graph(self) -> StateGraph:
        """For a path from the first node to the last. The graph has one more node at either end."""
        nodes = np.arange(len(self))
        skipping = nodes[2:][self.weights[2, 2:] > 0]
        sources = np.concatenate([nodes[:-1], skipping - 2, self.shortcuts[:, 0]])
        targets = np.concatenate([nodes[1:], skipping, self.shortcuts[:, 1]])
        shortcuts = np.full(len(self.shortcuts), _UNREAD * (1 - STAY_IN_PHONE))
        weights = np.concatenate([self.weights[1, 1:], self.weights[2, skipping], shortcuts])
        return StateGraph.of(
            np.concatenate([[0], self.weights[0], [0]]),
            np.concatenate([[0], sources + 1, [len(self)]]),
            np.concatenate([[1], targets + 1, [len(self) + 1]]),
            np.concatenate([[1], weights / (1 - self.weights[0, sources]), [1]]),
        )


@numba.njit(cache=True, nogil=True, fastmath=True)
def _flow(
    before: np.ndarray,
    likelihoods: np.ndarray,
    states: np.ndarray,
    weights: np.ndarray,
    shortcuts: np.ndarray,
) -> tuple[np.ndarray, float]:
    nodes = len(states)
    # Two empty nodes in front spare the loop a test.
    old, new = np.zeros(nodes + 2, np.float32), np.zeros(nodes + 2, np.float32)
    heard = np.empty(nodes, np.float32)
    old[2:] = before
    stay, advance, skip = weights[0], weights[1], weights[2]
    log_sum, scale = 0.0, np.float32(1)
    for step in range(len(likelihoods)):
        row = likelihoods[step] * scale
        for node in range(nodes):
            heard[node] = row[states[node]]
        total = np.float32(0)
        for node in range(nodes):
            value = old[node + 2] * stay[node] + old[node + 1] * advance[node] + old[node] * skip[node]
            value *= heard[node]
            value = value if value > _NEGLIGIBLE else np.float32(0)
            new[node + 2] = value
            total += value
        for arc in range(len(shortcuts)):
            source, target = shortcuts[arc, 0], shortcuts[arc, 1]
            value = old[source + 2] * np.float32(_UNREAD * (1 - STAY_IN_PHONE)) * heard[target]
            new[target + 2] += value
            total += value
        if total == 0:
            return new[2:], -1e30
        log_sum += np.log(total)
        old, new, scale = new, old, np.float32(1) / total
    return old[2:] * scale, log_sum


@numba.njit(cache=True, nogil=True, fastmath=True)
def any_phones(likelihoods: np.ndarray, shares: np.ndarray) -> float:
    """The log likelihood of some steps if they are phones in any order, each as common as its entry in `shares`."""
    first, second = shares.copy(), np.zeros_like(shares)  # The phone 0 is the pause, with its one state.
    log_sum = 0.0
    for step in range(len(likelihoods)):
        ended = second[1:].sum() * (1 - STAY_IN_PHONE) + first[0] * (1 - STAY_IN_PAUSE)
        first[0] = (first[0] * STAY_IN_PAUSE + ended * shares[0]) * likelihoods[step, PAUSE_STATE]
        total = first[0]
        for phone in range(1, len(shares)):
            arriving = second[phone] * STAY_IN_PHONE + first[phone] * (1 - STAY_IN_PHONE)
            second[phone] = arriving * likelihoods[step, 2 * phone + 1]
            first[phone] = (first[phone] * STAY_IN_PHONE + ended * shares[phone]) * likelihoods[
                step, 2 * phone
            ]
            total += first[phone] + second[phone]
        first /= total
        second /= total
        log_sum += np.log(total)
    return log_sum
