"""HHEd's clustering and unseen-model steps."""

import re
import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from voiceclust.errors import VoiceclustError
from voiceclust.formats.files import StrPath, check_writable, write_text
from voiceclust.formats.htk.hhed_script import Command, read_script
from voiceclust.formats.htk.htk_lists import Config, read_model_list, read_stats, write_model_list
from voiceclust.formats.htk.hts_patterns import Matcher
from voiceclust.formats.htk.hts_questions import (
    WrittenQuestion,
    answer_questions,
    interpret,
    unmatched_report,
)
from voiceclust.formats.hts_trees import HtsTree, format_trees, read_trees
from voiceclust.formats.mmf import read_mmf
from voiceclust.formats.mmf.model_set import NONE, ModelSet
from voiceclust.formats.mmf.writer import write_mmf
from voiceclust.trees.criteria.gaussian import Streams
from voiceclust.trees.search.yes_no import YesNoTable
from voiceclust.tying.clustering import Leaves, Mdl, Stopping, Threshold, TiedStates, tie_states
from voiceclust.tying.unseen import add_unseen_models, compact, macro_name


def hhed(
    script: StrPath,
    model_list: StrPath,
    *,
    models: Sequence[StrPath],
    output: StrPath,
    configs: Sequence[StrPath] = (),
    binary: bool = False,
    mdl_factor: float | None = None,
    leaves: int | None = None,
    min_variance: float = 1e-6,
    ignore_stream_weights: bool = False,
    workers: int | None = None,
    trace: Callable[[str], object] = lambda message: None,
    warn: Callable[[str], object] = lambda message: None,
) -> list[HtsTree]:
    """Run an edit script on the MMFs `models`, and write them to `output`. Returns the trees grown or loaded.

    `mdl_factor` or `leaves` takes the place of TB's threshold. Files are written once all commands have run.
    """
    commands, config = read_script(script), Config()
    for path in configs:
        config.read(path)
    if mdl_factor is not None and leaves is not None:
        raise VoiceclustError("stop by MDL or by a number of leaves, not both")
    if not 0 < min_variance < np.inf:
        raise VoiceclustError("the least variance must be above 0")
    written = [command.text for command in commands if command.name in ("ST", "CO")]
    for path in (output, *written):
        check_writable(path)
    for command in commands:
        if command.name in ("LS", "LT", "AU") and not Path(command.text).exists():
            raise VoiceclustError(
                f"{command.name} needs {command.text}, which does not exist", script, command.line
            )
    stopping = Leaves(leaves) if leaves is not None else None if mdl_factor is None else Mdl(mdl_factor)
    editor = _Editor(
        read_mmf(*models), config, stopping, min_variance, ignore_stream_weights, workers, trace, warn
    )
    editor.use_list(model_list)
    for command in commands:
        try:
            editor.run(command)
        except VoiceclustError as error:
            raise VoiceclustError(f"{command.name} {command.text}: {error}", script, command.line) from None
    order = "<" if config.natural_write_order and sys.byteorder == "little" else ">"
    write_mmf(output, editor.models, byte_order=order if binary or config.save_binary else None)
    for write in editor.outputs:
        write()
    return editor.trees


class _Editor:
    def __init__(
        self,
        models: ModelSet,
        config: Config,
        stopping: Stopping | None,
        min_variance: float,
        ignore_stream_weights: bool,
        workers: int | None,
        trace: Callable[[str], object],
        warn: Callable[[str], object],
    ):
        self.models, self._config, self._stopping, self._workers = models, config, stopping, workers
        self._min_variance, self._ignore_stream_weights = min_variance, ignore_stream_weights
        self._trace, self._warn = trace, warn
        self.trees: list[HtsTree] = []
        self.outputs: list[Callable[[], object]] = []
        self._physical: dict[str, str] = {}
        self._written: list[WrittenQuestion] = []
        self._answers: YesNoTable | None = None
        self._occupancy: np.ndarray | None = None
        self._outlier_occupancy = 0.0

    def use_list(self, path: StrPath) -> None:
        self._physical = read_model_list(path)
        numbers = {name: number for number, name in enumerate(self.models.names)}
        listed = dict.fromkeys(self._physical.values())
        if absent := [name for name in listed if name not in numbers]:
            cause = f"the MMF lacks {len(absent):,} of these models, first {absent[0]!r}; is it truncated?"
            raise VoiceclustError(cause, path)
        if spare := [name for name in numbers if name not in listed]:
            self._warn(f"{len(spare):,} models are not in {path} and are left out, first {spare[0]!r}")
        self.models.keep(np.array([numbers[name] for name in listed]))

    def run(self, command: Command) -> None:
        match command.name:
            case "RO":
                self._outlier_occupancy = command.number
            case "LS":
                self._load_occupancy(command.text)
            case "QS" | "CQS" if command.question:
                self._written.append(command.question)
                self._answers = None
            case "TB":
                self._grow(command)
            case "ST":
                if not self.trees:
                    raise VoiceclustError("there are no trees yet; use TB or LT first")
                self.outputs.append(partial(write_text, command.text, format_trees(self.trees)))
            case "LT":
                self.trees += read_trees(command.text)
            case "AU":
                self._physical = add_unseen_models(self.models, self._physical, self.trees, command.text)
                self._answers = self._occupancy = None
                self._trace(f"AU: {len(self._physical):,} models")
            case "CO":
                self._physical = compact(self.models, self._physical)
                self._answers = self._occupancy = None
                self.outputs.append(partial(write_model_list, command.text, self._physical))
                self._trace(f"CO: {len(self.models.names):,} distinct models")

    def _load_occupancy(self, path: StrPath) -> None:
        stats, models = read_stats(path), self.models
        known = set(models.names)
        for name, entry in stats.items():
            if name not in known:
                raise VoiceclustError(
                    f"has statistics for {name!r}, which is not a listed model", path, entry.line
                )
        self._occupancy = np.zeros(models.model_states.shape)
        for row, name, length in zip(self._occupancy, models.names, models.lengths.tolist(), strict=True):
            if name not in stats:
                raise VoiceclustError(f"has no statistics for the model {name!r}", path)
            if (given := len(stats[name].occupancies)) != length:
                cause = f"has occupancies of {given} states for {name!r}, whose model has {length}"
                raise VoiceclustError(cause, path, stats[name].line)
            row[:length] = stats[name].occupancies

    def _questions(self) -> YesNoTable:
        if not self._written:
            raise VoiceclustError("no question has been defined; put QS lines first")
        if self._answers is None:
            labels = self.models.names
            self._answers = answer_questions(interpret(self._written, labels), labels)
            if report := unmatched_report(self._answers):
                self._warn(report)
        return self._answers

    def _grow(self, command: Command) -> None:
        models, state = self.models, command.state - 2
        if self._occupancy is None:
            raise VoiceclustError("no statistics have been loaded; use RO or LS first")
        streams = [stream - 1 for stream in command.streams] or list(range(len(models.widths)))
        if streams[0] < 0 or streams[-1] >= len(models.widths):
            raise VoiceclustError(f"the models have streams 1 to {len(models.widths)}")
        members = np.flatnonzero(Matcher([command.patterns])(models.names)[0] & (models.lengths > state))
        if state < 0 or not len(members):
            raise VoiceclustError(
                f"no model matches {','.join(command.patterns)} and has a state {command.state}"
            )
        states = models.model_states[members, state]
        for stream in streams:
            if len(np.unique(models.states.rows[states, stream])) < len(states):
                raise VoiceclustError(
                    f"stream {stream + 1} of state {command.state} is tied already; untie it"
                )
        layout, occupancy = self._layout(streams, states[0]), self._occupancy[members, state]
        if models.multi_space[streams[0]]:
            # HHEd adds up the mixtures' occupancies in single precision, which decides leaves at the minimum.
            weights = models.pdfs[streams[0]].rows[models.states.rows[states, streams[0]], -2:]
            occupancy = (weights * occupancy[:, None].astype(np.float32)).sum(axis=1, dtype=np.float64)
        tied = tie_states(
            layout,
            layout.statistics(occupancy, models.parameters(states, streams)),
            answers := self._questions().take(members),
            stopping=self._stopping or Threshold(command.number),
            min_occupancy=max(self._config.min_leaf_occupancy, self._outlier_occupancy),
            workers=self._workers,
        )
        is_whole = len(streams) == len(models.widths)
        tree = tied.named(command.text, command.state, () if is_whole else command.streams)
        self.trees.append(replace(tree, patterns=command.patterns))
        models.model_states[members, state] = self._tie(
            tied, command.text, streams, states, tied.states(answers)
        )
        per_frame = -tied.tree.cost / tied.tree.weight[0]
        before, after = per_frame[0], per_frame[tied.tree.is_leaf].sum()
        self._trace(
            f"TB {command.text}: {len(members):,} contexts, {len(tied.parameters):,} tied states; "
            f"log likelihood per frame {before:.3f} -> {after:.3f}"
        )

    def _layout(self, streams: Sequence[int], state: int) -> Streams:
        models, floors = self.models, []
        for stream in streams:
            name, width = f"varFloor{stream + 1}", models.widths[stream]
            floor = models.floors.get(name) if self._config.apply_variance_floors else None
            if floor is not None and len(floor) != width:
                raise VoiceclustError(f"{name} has {len(floor)} dimensions, and its stream {width}")
            floors.append(np.full(width, self._min_variance) if floor is None else np.maximum(floor, 1e-30))
        row, weights = models.states.rows[state, -1], None
        if row != NONE and not self._ignore_stream_weights:
            weights = tuple(models.stream_weights.rows[row, streams].tolist())
        widths, spaces = (
            tuple(each[stream] for stream in streams) for each in (models.widths, models.multi_space)
        )
        return Streams(widths, tuple(map(bool, spaces)), np.concatenate(floors).astype(np.float64), weights)

    def _tie(
        self, tied: TiedStates, prefix: str, streams: list[int], states: np.ndarray, chosen: np.ndarray
    ) -> np.ndarray:
        """Define the tied states' macros, and give the states that take the place of `states`."""
        models, names = self.models, tied.names(prefix)
        taken = [name for pool in (models.states, *models.pdfs) for name in pool.numbers]
        if clash := next(filter(re.compile(re.escape(prefix) + r"1(-\d+)?").fullmatch, taken), None):
            raise VoiceclustError(f"the macro {clash!r} exists already; choose another name")
        if len(streams) == len(models.widths):
            pdfs = models.add_pdfs(tied.parameters, streams, [()] * len(streams))
            weights = np.full(len(pdfs), models.states.rows[states[0], -1])
            return models.states.add(np.column_stack([pdfs, weights]), names)[chosen]
        stream_names = [[macro_name(name, stream + 1, len(streams)) for name in names] for stream in streams]
        parts = models.states.rows[states]
        parts[:, streams] = models.add_pdfs(tied.parameters, streams, stream_names)[chosen]
        return models.states.add(parts)
