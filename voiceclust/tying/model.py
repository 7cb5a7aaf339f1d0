"""A voice's tied states: one tree for durations, and one a state for the spectrum and for log F0."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from voiceclust.executor import Executor
from voiceclust.formats.htsvoice import HtsVoice, TiedModel, VoiceStream
from voiceclust.hmm.observations import CEPSTRA, PITCH, SPECTRUM, STATES, WINDOWS
from voiceclust.hmm.state_alignment import Gathered, Scorer
from voiceclust.signal.acoustics import ALPHA, RATE, SHIFT
from voiceclust.trees.criteria.gaussian import Streams
from voiceclust.trees.pruning.merging import sum_by
from voiceclust.trees.search.yes_no import YesNoTable
from voiceclust.tying.clustering import CrossValidated, Stopping, TiedStates, tie_states

_FLOOR_SHARE, _LEAST_VARIANCE = 0.01, 1e-8  # a floor is this share of the corpus's variance, as in HTS
_LEAST_PHONES = 5  # in a duration leaf
_PARTS = (SPECTRUM, PITCH)


def _floored(widths: tuple[int, ...], multi_space: bool, statistics: np.ndarray) -> Streams:
    streams = Streams(widths, (multi_space,) * len(widths), np.zeros(sum(widths)))
    variance = streams.estimate(statistics[None])[0, streams.size : 2 * streams.size]
    return replace(streams, floor=np.maximum(_FLOOR_SHARE * variance, _LEAST_VARIANCE))


def frame_streams(gathered: Gathered) -> tuple[Streams, Streams]:
    """Those of the spectrum and of log F0."""
    total = gathered.statistics.sum(axis=(0, 1), dtype=np.float64)
    spectrum = _floored((len(WINDOWS) * CEPSTRA,), False, total[SPECTRUM])
    return spectrum, _floored((1,) * len(WINDOWS), True, total[PITCH])


def monophone_scorer(gathered: Gathered, phones: np.ndarray) -> Scorer:
    """Scores by each phone's own states. `phones` numbers them from 0."""
    rows = gathered.statistics.reshape(len(phones), -1)
    sums = sum_by(phones, rows, phones.max() + 1).reshape(-1, PITCH.stop)
    sums += sums.sum(axis=0) / sums[:, 0].sum()  # one average frame, so that no state is left empty
    parts = zip(frame_streams(gathered), _PARTS, strict=True)
    coefficients = np.hstack(
        [streams.coefficients(streams.estimate(sums[:, part])) for streams, part in parts]
    )
    by_phone = coefficients.reshape(-1, STATES, PITCH.stop).astype(np.float32)
    return lambda chosen: by_phone[phones[chosen]]


@dataclass(frozen=True, eq=False)
class TiedHmms:
    streams: tuple[Streams, Streams]
    spectrum: Sequence[TiedStates]
    pitch: Sequence[TiedStates]
    duration: TiedStates

    def scorer(self, answers: YesNoTable) -> Scorer:
        """Scores for the phones whose labels gave `answers`."""
        tables = [
            [
                (streams.coefficients(tied.parameters).astype(np.float32), tied.states(answers))
                for tied in trees
            ]
            for streams, trees in zip(self.streams, (self.spectrum, self.pitch), strict=True)
        ]
        return lambda chosen: np.dstack(
            [np.stack([rows[states[chosen]] for rows, states in part], axis=1) for part in tables]
        )

    def voice(self, variances: np.ndarray, settings: dict[str, str]) -> HtsVoice:
        """`variances` are those of each utterance, from which hts_engine restores the contrast that means lose."""
        spectrum = VoiceStream(
            "MCP", CEPSTRA, False, WINDOWS, _model("mgc", self.spectrum),
            _global_variance("mgc", variances[:, :CEPSTRA]), f"ALPHA={ALPHA}",
        )  # fmt: skip
        # The engine decides voicing by the static stream's share alone.
        pitch_model = _model("lf0", self.pitch, columns=2 * len(WINDOWS) + 1)
        pitch = VoiceStream(
            "LF0", 1, True, WINDOWS, pitch_model, _global_variance("lf0", variances[:, CEPSTRA:])
        )
        return HtsVoice(
            RATE, round(RATE * SHIFT), _model("dur", [self.duration]), [spectrum, pitch], settings
        )


def _model(name: str, trees: Sequence[TiedStates], columns: int | None = None) -> TiedModel:
    named = [tied.named(f"{name}_s{state}_", state) for state, tied in enumerate(trees, 2)]
    return TiedModel.of([tied.parameters[:, :columns] for tied in trees], named)


def _global_variance(name: str, variances: np.ndarray) -> TiedModel | None:
    known = variances[(variances > 0).all(axis=1)]
    if not len(known):
        return None
    mean = known.mean(axis=0)
    pdf = np.append(mean, np.maximum(known.var(axis=0), 1e-4 * mean**2))
    return TiedModel([pdf[None].astype(np.float32)], f'{{*}}[2]\n   "gv_{name}_1"\n')


def tie_hmms(
    gathered: Gathered,
    answers: YesNoTable,
    utterances: np.ndarray,
    stopping: Stopping,
    min_occupancy: float,
    executor: Executor,
) -> TiedHmms:
    """`answers` and `utterances` have a row for each gathered phone."""
    streams, frames = frame_streams(gathered), gathered.durations.astype(np.float64)
    durations = np.column_stack([np.ones(len(frames)), frames, frames**2])

    def tasks() -> Iterator[tuple[Streams, np.ndarray, float]]:
        for layout, part in zip(streams, _PARTS, strict=True):
            yield from (
                (layout, gathered.statistics[:, state, part], min_occupancy) for state in range(STATES)
            )
        yield _floored((STATES,), False, durations.sum(axis=0)), durations, min(min_occupancy, _LEAST_PHONES)

    grow = partial(_tie, answers=answers, groups=utterances, stopping=stopping)
    trees = list(executor.map(grow, tasks(), label="trees", total=2 * STATES + 1))
    return TiedHmms(streams, trees[:STATES], trees[STATES:-1], trees[-1])


def _tie(
    task: tuple[Streams, np.ndarray, float], answers: YesNoTable, groups: np.ndarray, stopping: Stopping
) -> TiedStates:
    streams, statistics, least = task
    tied = tie_states(
        streams, statistics, answers, stopping=stopping, min_occupancy=least, groups=groups, workers=1
    )
    return tied if isinstance(stopping, CrossValidated) else tied.backed_off(streams)
