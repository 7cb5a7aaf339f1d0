"""Models for contexts that training never saw (HHEd's AU), and merging those that come out alike (CO)."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from voiceclust.errors import VoiceclustError
from voiceclust.formats.files import StrPath
from voiceclust.formats.htk.htk_lists import read_model_list
from voiceclust.formats.htk.hts_patterns import Matcher
from voiceclust.formats.htk.hts_questions import answer_questions
from voiceclust.formats.hts_trees import FIRST_STATE, HtsTree, asked_questions
from voiceclust.formats.mmf.model_set import NONE, ModelSet, Pool
from voiceclust.trees.routing import route

_CENTRE = re.compile(r"(?:[^-]*-)?([^+]*)")


def macro_name(leaf: str, stream: int, streams_in_tree: int) -> str:
    """HHEd adds the stream's number to a leaf's name where a tree ties several streams."""
    return leaf if streams_in_tree == 1 else f"{leaf}-{stream}"


def add_unseen_models(
    models: ModelSet, physical: Mapping[str, str], trees: Sequence[HtsTree], path: StrPath
) -> dict[str, str]:
    """Make `models` those of the list at `path`, and give the physical model of each of its names."""
    listed = read_model_list(path)
    unseen = [name for name in dict.fromkeys(listed.values()) if name not in physical]
    if unseen:
        # Trees hold no transitions or stream weights: those come from a model of the same phone, if any.
        first_of_phone = {phone_of_model(name): at for at, name in reversed(list(enumerate(models.names)))}
        like = np.array([first_of_phone.get(phone_of_model(name), 0) for name in unseen])
        models.add_models(unseen, _states(models, trees, unseen, like), models.model_transitions[like])
    resolved = {logical: physical.get(name, name) for logical, name in listed.items()}
    numbers = {name: number for number, name in enumerate(models.names)}
    models.keep(np.array([numbers[name] for name in dict.fromkeys(resolved.values())]))
    return resolved


def phone_of_model(label: str) -> str:
    """What stands between the first - and the next +, as HTK finds it."""
    match = _CENTRE.match(label)
    return match[1] if match else label


def _states(models: ModelSet, trees: Sequence[HtsTree], labels: list[str], like: np.ndarray) -> np.ndarray:
    """The states of new models, (labels, most emitting states). Each is as long as the model that it is `like`."""
    if not trees:
        raise VoiceclustError(f"there is no tree to place {labels[0]!r} with; use LT or TB first")
    templates = models.model_states[like]
    # A tree gives either whole states, or some of the `parts` from which states are then assembled.
    states = np.full(templates.shape, NONE)
    parts = models.states.rows[templates]  # (labels, states, streams + 1), with the stream weights last
    parts[..., :-1] = NONE
    answers = answer_questions(asked_questions(trees), labels)
    for named, applies in zip(trees, Matcher([tree.patterns for tree in trees])(labels), strict=True):
        state = named.state - FIRST_STATE
        has_streams = all(1 <= stream <= len(models.widths) for stream in named.streams)
        if not (0 <= state < states.shape[1] and has_streams):
            raise VoiceclustError(f"the tree of {next(filter(None, named.names))!r} does not fit the models")
        rows = np.flatnonzero(applies & (templates[:, state] != NONE))
        leaves = route(named.tree, answers.take(rows))
        if len(named.streams) in (0, len(models.widths)):
            states[rows, state] = _numbers(models.states, named.names)[leaves]
            continue
        for stream in named.streams:
            names = [name and macro_name(name, stream, len(named.streams)) for name in named.names]
            parts[rows, state, stream - 1] = _numbers(models.pdfs[stream - 1], names)[leaves]
    assembled = (states == NONE) & (templates != NONE)
    if len(gaps := np.argwhere(assembled[..., None] & (parts[..., :-1] == NONE))):
        row, state, stream = gaps[0]
        cause = f"no tree covers state {state + FIRST_STATE}, stream {stream + 1} of {labels[row]!r}"
        raise VoiceclustError(cause)
    states[assembled] = models.states.add(parts[assembled])
    return states


def _numbers(pool: Pool, names: Sequence[str]) -> np.ndarray:
    for name in filter(None, names):
        if name not in pool.numbers:
            raise VoiceclustError(f"the trees' leaf {name!r} is not a macro of the MMF")
    return np.array([pool.numbers.get(name, NONE) for name in names])


def compact(models: ModelSet, physical: Mapping[str, str]) -> dict[str, str]:
    """Keep the first of models that share their Gaussians and have equal transitions and stream weights."""
    parts = models.states.rows[models.model_states]
    parts[..., -1] = _alike(models.stream_weights)[parts[..., -1]]
    parts[models.model_states == NONE] = NONE
    transitions, lengths = models.model_transitions.copy(), models.lengths
    for emitting, pool in models.transitions.items():
        transitions[lengths == emitting] = _alike(pool)[transitions[lengths == emitting]]
    first = _first_equal(np.column_stack([parts.reshape(len(parts), -1), transitions]))
    kept = {name: models.names[other] for name, other in zip(models.names, first.tolist(), strict=True)}
    models.keep(np.unique(first))
    return {logical: kept[name] for logical, name in physical.items()}


def _alike(pool: Pool) -> np.ndarray:
    """The number of the first row that equals each row. A last entry maps the index NONE to itself."""
    return np.append(_first_equal(pool.rows), NONE)


def _first_equal(rows: np.ndarray) -> np.ndarray:
    first: dict[bytes, int] = {}
    return np.array([first.setdefault(row.tobytes(), number) for number, row in enumerate(rows)], np.intp)
