"""A script as a graph of HMM states, in which every node knows the phones on either side of its own."""

from dataclasses import dataclass

import numpy as np

from voiceclust.corpus.aligning.scripts import PAUSE, Script
from voiceclust.hmm.forward_backward import StateGraph
from voiceclust.hmm.observations import STATES_A_PHONE
from voiceclust.trees.arrays import spans

_PAUSE_AT_PUNCTUATION, _PAUSE_ELSEWHERE = 0.5, 0.05  # These are probabilities.
_STAY_IN_PHONE, _STAY_IN_PAUSE = 0.65, 0.8  # A phone then lasts 86 ms on average.

# What a node's sound may depend on. `state` is the phone's number times STATES_A_PHONE, plus its place there.
CONTEXT = np.dtype([("state", np.int16), ("before", np.int16), ("after", np.int16), ("stress", np.int16)])


@dataclass(frozen=True, eq=False)
class ScriptGraph:
    """The arrays have an entry a node."""

    states: StateGraph
    slots: np.ndarray
    contexts: np.ndarray  # Its type is CONTEXT.


def script_graph(script: Script) -> ScriptGraph:
    """A slot gets a chain of states for each pair of a way into it and a way out: a triphone."""
    sources, targets, choices = _links(script)
    start, end = -1, len(script.phones)
    way_in, way_out = _meetings(targets, sources)
    in_order = np.argsort(targets[way_in], kind="stable")
    way_in, way_out = way_in[in_order], way_out[in_order]
    slots = targets[way_in]

    first_nodes = 1 + STATES_A_PHONE * np.arange(len(slots))  # node 0 is the start
    last_nodes, end_node = first_nodes + STATES_A_PHONE - 1, 1 + STATES_A_PHONE * len(slots)
    inside = np.concatenate([first_nodes + place for place in range(STATES_A_PHONE - 1)])
    earlier, later = _meetings(way_out, way_in)
    opening, closing = sources[way_in] == start, targets[way_out] == end
    arcs = [  # sources, targets and probabilities
        (inside, inside + 1, 1.0),
        (last_nodes[earlier], first_nodes[later], choices[way_in[later]]),
        (0, first_nodes[opening], choices[way_in[opening]]),
        (last_nodes[closing], end_node, choices[way_out[closing]]),
    ]
    columns = zip(*(np.broadcast_arrays(*kind) for kind in arcs), strict=True)

    def of_nodes(of_triphones: np.ndarray) -> np.ndarray:
        return np.concatenate([[0], np.repeat(of_triphones, STATES_A_PHONE), [0]])

    phones = np.append(script.phones, PAUSE)  # The slots `start` and `end` both index this last pause.
    is_pause = phones[slots] == PAUSE
    contexts = np.zeros(end_node + 1, CONTEXT)
    contexts["state"][1:-1] = (STATES_A_PHONE * phones[slots, None] + np.arange(STATES_A_PHONE)).ravel()
    # A pause sounds the same whatever is around it.
    contexts["before"] = of_nodes(np.where(is_pause, PAUSE, phones[sources[way_in]]))
    contexts["after"] = of_nodes(np.where(is_pause, PAUSE, phones[targets[way_out]]))
    contexts["stress"] = of_nodes(script.stresses[slots])
    stay = of_nodes(np.where(is_pause, _STAY_IN_PAUSE, _STAY_IN_PHONE))
    return ScriptGraph(StateGraph.of(stay, *map(np.concatenate, columns)), of_nodes(slots), contexts)


def _links(script: Script) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Which slot may follow which, and how likely that is. All begins at -1 and ends after the last slot."""
    links = [(-1, 0, _PAUSE_AT_PUNCTUATION)]
    ways_on = [(-1, 1 - _PAUSE_AT_PUNCTUATION), (0, 1.0)]  # slots that the next word may follow
    slot = 1
    for lengths, is_punctuated in zip(script.lengths, [*script.punctuated[:-1], True], strict=True):
        last_slots = []
        for length in lengths:
            links += [(source, slot, probability) for source, probability in ways_on]
            links += [(inner, inner + 1, 1.0) for inner in range(slot, slot + length - 1)]
            slot += length
            last_slots.append(slot - 1)
        pausing = _PAUSE_AT_PUNCTUATION if is_punctuated else _PAUSE_ELSEWHERE
        links += [(last, slot, pausing) for last in last_slots]
        ways_on = [*((last, 1 - pausing) for last in last_slots), (slot, 1.0)]
        slot += 1
    links += [(source, slot, probability) for source, probability in ways_on]
    sources, targets, probabilities = zip(*links, strict=True)
    return np.array(sources), np.array(targets), np.array(probabilities)


def _meetings(ones: np.ndarray, others: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every pair of places `i`, `j` where `ones[i] == others[j]`."""
    order = np.argsort(others, kind="stable")
    firsts = np.searchsorted(others[order], ones)
    counts = np.searchsorted(others[order], ones, "right") - firsts
    return np.repeat(np.arange(len(ones)), counts), order[spans(firsts, counts)]
