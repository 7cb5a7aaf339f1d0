"""Writing HTK's master macro files."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np

from voiceclust.formats.files import StrPath, atomic_output
from voiceclust.formats.mmf.model_set import NONE, ModelSet, Pool
from voiceclust.formats.mmf.syntax import Item, Macros, format_macros

_AT_ONCE = 2048


def write_mmf(path: StrPath, models: ModelSet, *, byte_order: str | None = None) -> None:
    """As text or, with a `byte_order` of "<" or ">", in binary. Macros that no model uses are left out."""
    with atomic_output(path) as stream:
        for macros in _Writer(models).definitions():
            stream.writelines(format_macros(macros, byte_order))


class _Writer:
    """Lays out runs of macros that agree in which of their parts are references."""

    def __init__(self, models: ModelSet):
        self._models = models
        pools = [*models.pdfs, models.states, models.stream_weights, *models.transitions.values()]
        self._names = {pool: pool.names() for pool in pools}
        self._is_named = {pool: np.not_equal(names, np.array(None)) for pool, names in self._names.items()}
        self._layout: list[Item] = []
        self._values: list[np.ndarray] = []
        self._references: list[np.ndarray] = []
        parts = models.states.rows
        flags = [
            self._is_named[pool][parts[:, n]] for n, pool in enumerate([*models.pdfs, models.stream_weights])
        ]
        self._state_shapes = np.column_stack([*flags, parts[:, -1] == NONE])

    def definitions(self) -> Iterator[Macros]:
        models, lengths = self._models, self._models.lengths
        yield Macros("o", models.options, [""], np.zeros((1, 0)), np.zeros((1, 0), object))
        for name, floor in models.floors.items():
            layout = (Item("VARIANCE", (len(floor),), len(floor)),)
            yield Macros("v", layout, [name], floor[None], np.zeros((1, 0), object))
        is_shared = np.zeros(len(lengths), bool)
        for emitting, pool in models.transitions.items():
            used = models.model_transitions[lengths == emitting]
            is_shared[lengths == emitting] = self._is_named[pool][used]
            yield from self._macros("t", pool, used, partial(self._transitions, emitting))
        states = np.unique(models.model_states[models.model_states != NONE])
        parts = models.states.rows[states]
        yield from self._macros("w", models.stream_weights, parts[:, -1], self._weights)
        for stream, pool in enumerate(models.pdfs):
            yield from self._macros("p", pool, parts[:, stream], partial(self._stream_macro, stream))
        yield from self._macros("s", models.states, states, self._state, self._state_shapes)
        is_named = self._is_named[models.states][models.model_states]
        in_place = self._state_shapes[models.model_states] & ~is_named[..., None]
        shapes = np.column_stack([lengths, is_shared, is_named, in_place.reshape(len(lengths), -1)])
        yield from self._runs(
            "h", np.array(models.names, object), np.arange(len(lengths)), self._model, shapes
        )

    def _macros(
        self,
        kind: str,
        pool: Pool,
        used: np.ndarray,
        lay_out: Callable[[np.ndarray], None],
        shapes: np.ndarray | None = None,
    ) -> Iterator[Macros]:
        rows = np.unique(used[self._is_named[pool][used]])
        shapes = np.zeros((len(rows), 1), bool) if shapes is None else shapes[rows]
        return self._runs(kind, self._names[pool][rows], rows, lay_out, shapes)

    def _runs(
        self,
        kind: str,
        names: np.ndarray,
        rows: np.ndarray,
        lay_out: Callable[[np.ndarray], None],
        shapes: np.ndarray,
    ) -> Iterator[Macros]:
        changes = np.flatnonzero((shapes[1:] != shapes[:-1]).any(axis=1)) + 1
        edges = sorted({*changes.tolist(), *range(0, len(rows), _AT_ONCE), len(rows)})
        for run in map(slice, edges, edges[1:]):
            empty = np.zeros((len(rows[run]), 0), np.float32)
            self._layout, self._values, self._references = [], [empty], [empty.astype(object)]
            lay_out(rows[run])
            values, references = np.column_stack(self._values), np.column_stack(self._references)
            yield Macros(kind, tuple(self._layout), names[run].tolist(), values, references)

    def _put(self, tag: str, integers: Sequence[int] = (), values: np.ndarray | None = None) -> None:
        self._layout.append(Item(tag, tuple(integers), 0 if values is None else values.shape[1]))
        if values is not None:
            self._values.append(values)

    def _part(self, tag: str, pool: Pool, rows: np.ndarray, lay_out: Callable[[np.ndarray], None]) -> None:
        if self._is_named[pool][rows[0]]:
            self._put(tag)
            self._references.append(self._names[pool][rows])
        elif rows[0] != NONE:
            lay_out(rows)

    def _model(self, rows: np.ndarray) -> None:
        models = self._models
        emitting = int(np.count_nonzero(models.model_states[rows[0]] != NONE))
        self._put("BEGINHMM")
        self._put("NUMSTATES", [emitting + 2])
        for state in range(emitting):
            self._put("STATE", [state + 2])
            self._part("~s", models.states, models.model_states[rows, state], self._state)
        transitions = models.model_transitions[rows]
        self._part("~t", models.transitions[emitting], transitions, partial(self._transitions, emitting))
        self._put("ENDHMM")

    def _transitions(self, emitting: int, rows: np.ndarray) -> None:
        self._put("TRANSP", [emitting + 2], self._models.transitions[emitting].rows[rows])

    def _weights(self, rows: np.ndarray) -> None:
        self._put("SWEIGHTS", [len(self._models.widths)], self._models.stream_weights.rows[rows])

    def _state(self, rows: np.ndarray) -> None:
        models, parts = self._models, self._models.states.rows[rows]
        self._part("~w", models.stream_weights, parts[:, -1], self._weights)
        for stream, pool in enumerate(models.pdfs):
            if len(models.pdfs) > 1:
                self._put("STREAM", [stream + 1])
            self._part("~p", pool, parts[:, stream], partial(self._pdf, stream))

    def _stream_macro(self, stream: int, rows: np.ndarray) -> None:
        self._put("STREAM", [stream + 1])
        self._pdf(stream, rows)

    def _pdf(self, stream: int, rows: np.ndarray) -> None:
        values, width = self._models.pdfs[stream].rows[rows], self._models.widths[stream]
        if not self._models.multi_space[stream]:
            return self._gaussian(values, width)
        self._put("NUMMIXES", [2])
        self._put("MIXTURE", [1], values[:, -2:-1])
        self._gaussian(values, width)
        self._put("MIXTURE", [2], values[:, -1:])
        self._gaussian(values, 0)

    def _gaussian(self, values: np.ndarray, width: int) -> None:
        variance = values[:, width : 2 * width]
        self._put("MEAN", [width], values[:, :width])
        self._put("VARIANCE", [width], variance)
        logs = np.log(2 * np.pi * np.maximum(variance, 1e-30, dtype=np.float64))
        self._put("GCONST", [], logs.sum(axis=1, keepdims=True).astype(np.float32))
