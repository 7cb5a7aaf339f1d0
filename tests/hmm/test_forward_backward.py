import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from voiceclust.hmm.forward_backward import StateGraph, occupancies


def every_path(arcs, stay, frames, node=0):
    """Each way from `node` to the last node in so many frames, with its probability."""
    end = len(stay) - 1
    steps = [(target, choice * (1 - stay[node])) for source, target, choice in arcs if source == node]
    for target, chance in [*steps, (node, stay[node])]:
        if target == end and frames == 0:
            yield (), chance
        elif 0 < target < end and frames:
            for rest, onward in every_path(arcs, stay, frames - 1, target):
                yield (target, *rest), chance * onward


@given(st.integers(0, 10**6), st.integers(1, 5), st.integers(0, 3))
def test_occupancies_are_the_sums_over_every_path(seed, nodes, spare_frames):
    random = np.random.default_rng(seed)
    skips = [(a, b) for a in range(nodes) for b in range(a + 2, nodes + 2) if random.random() < 0.4]
    pairs = [(node, node + 1) for node in range(nodes + 1)] + [
        pair for pair in skips if pair != (0, nodes + 1)
    ]
    arcs = [(source, target, random.uniform(0.2, 1)) for source, target in pairs]
    stay = np.array([0, *random.uniform(0.2, 0.8, nodes), 0])
    graph = StateGraph.of(stay, *map(np.array, zip(*arcs, strict=True)))
    frames, states = graph.shortest_path + spare_frames, random.integers(0, 3, nodes + 2)
    observed, coefficients = random.uniform(-1, 1, (frames, 2)), random.uniform(-0.7, 0.7, (3, 2))

    assert not list(every_path(arcs, stay, graph.shortest_path - 1))
    expected = np.zeros((frames, nodes + 2))
    for path, chance in every_path(arcs, stay, frames):
        expected[range(frames), path] += chance * np.exp((observed * coefficients[states[list(path)]]).sum())
    expected[expected < 0.02 * expected.max(axis=1, keepdims=True)] = 0
    expected /= expected.sum(axis=1, keepdims=True)
    assert occupancies(graph, states, observed, coefficients).toarray() == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("frames", [3000, 7000])
def test_a_path_reaches_the_end_though_every_frame_prefers_the_first_state(frames):
    nodes = np.arange(2002)
    graph = StateGraph.of(np.pad(np.full(2000, 0.5), 1), nodes[:-1], nodes[1:], np.ones(2001))
    found = occupancies(graph, (nodes > 1).astype(int), np.ones((frames, 1)), np.array([[0.0], [-1000]]))
    assert found.sum(axis=1) == pytest.approx(1, abs=1e-4)
    assert found.sum(axis=0)[1:-1].min() > 0.9
