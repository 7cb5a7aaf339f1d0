"""The aligner's work on sound: train on a sample, align every recording, and tell where one does not fit."""

from collections.abc import Iterable, Sequence
from functools import partial
from itertools import accumulate, chain, pairwise, starmap
from typing import NamedTuple

import numpy as np

from voiceclust.corpus.aligning.graphs import script_graph
from voiceclust.corpus.aligning.scripts import PAUSE, Job, Script, SlotTimes, Stretch
from voiceclust.corpus.aligning.training import TEMPER, AcousticModel, train_aligner
from voiceclust.executor import Executor
from voiceclust.hmm.forward_backward import occupancies
from voiceclust.hmm.gaussians import WORST_MISFIT, phone_misfits
from voiceclust.hmm.observations import LEVEL, observe, seeded_sample
from voiceclust.trees.threads import available_cores

_SAMPLE_SECONDS = 25 * 60  # more than this makes the boundaries no better
_ENOUGH_EXAMPLES = 20  # The sample grows until it has so many examples of each phone.
_SECONDS_A_TASK = 240
_TRACE = 1e-6  # Each slot gets at least this time, so that nothing is divided by zero.
_SHORTEST_PAUSE, _SHORTEST_AT_AN_END = 4, 2  # A pause of fewer steps goes to the phones beside it.

_ALLOWANCE = 2.0  # A step's misfit counts only as far as it exceeds the usual one by more than this.
# A stretch is wrong once its misfit beyond that adds up to this: a third of a second of quite another sound.
_LEAST_EXCESS = 190
_LEAST_EXCESS_THROUGHOUT = 70  # This lower sum suffices if the whole recording fits badly on average.
_TIMES_THE_USUAL = 3.5  # In a noisy corpus, the sum must also be this many times a typical sentence's worst.
_SENTENCE_STEPS = 1000


class StepFit(NamedTuple):
    """Each array has an entry for each step of an aligned recording."""

    misfits: np.ndarray
    is_phone: np.ndarray  # It is false in pauses.

    @property
    def mean(self) -> float:
        return float(self.misfits[self.is_phone].mean(dtype=float)) if self.is_phone.any() else 0.0


class UsualFit(NamedTuple):
    """How well a corpus's recordings fit their transcripts, by which one that does not is told.

    The aligner must find a path even for a wrong transcript. Along it, the sound is unlike the phones for long.
    """

    misfit: float  # This is the median of the recordings' mean misfits.
    least_excess: float  # A stretch is wrong if its excess misfit adds up to more.

    @classmethod
    def of(cls, fits: Sequence[StepFit]) -> "UsualFit":
        usual = float(np.median([fit.mean for fit in fits]))
        parts = (np.array_split(fit.misfits, max(len(fit.misfits) // _SENTENCE_STEPS, 1)) for fit in fits)
        sentences = chain.from_iterable(parts)
        worst = np.median([_worst(misfits.astype(float) - (usual + _ALLOWANCE))[0] for misfits in sentences])
        return cls(usual, max(_LEAST_EXCESS, _TIMES_THE_USUAL * float(worst)))

    def wrong_stretches(self, fit: StepFit) -> list[Stretch]:
        """The stretches of a recording that do not say what they are aligned to, worst first."""
        allowed = self.misfit + _ALLOWANCE
        excess, stretches = fit.misfits.astype(float) - allowed, []
        if fit.mean > allowed and _worst(excess)[0] > _LEAST_EXCESS_THROUGHOUT:
            return [(0, len(excess))]
        while (worst := _worst(excess))[0] > self.least_excess:
            stretches.append(worst[1])
            excess[slice(*worst[1])] = -worst[0]  # so that no later stretch reaches across it
        return stretches


def train_and_align(
    jobs: Sequence[Job], phones: int, executor: Executor
) -> tuple[AcousticModel, UsualFit, list[SlotTimes]]:
    """Training takes bounded time and memory, so it stays in this process. Aligning runs on the executor."""
    spoken, seconds = [job.script.phones.tolist() for job in jobs], [job.seconds for job in jobs]
    places = seeded_sample(
        spoken, _ENOUGH_EXAMPLES, _SAMPLE_SECONDS, sizes=seconds, largest=2 * _SAMPLE_SECONDS
    )
    observed = [observe(jobs[place].clip.frames()) for place in places]
    scripts = [jobs[place].script for place in places]
    model = train_aligner(observed, scripts, phones, executor.workers or available_cores())
    del observed
    task_of_job = np.cumsum(seconds) // _SECONDS_A_TASK
    edges = [0, *(np.flatnonzero(np.diff(task_of_job)) + 1), len(jobs)]
    tasks = [jobs[start:end] for start, end in pairwise(edges)]
    results = executor.map(partial(align_jobs, model=model), tasks, label="aligning")
    timings, fits = zip(*(one for result in results for one in result), strict=True)
    usual = UsualFit.of(fits)
    judged = [one._replace(wrong=usual.wrong_stretches(fit)) for one, fit in zip(timings, fits, strict=True)]
    return model, usual, judged


def align_jobs(jobs: Sequence[Job], model: AcousticModel) -> list[tuple[SlotTimes, StepFit]]:
    return align_scripts([job.script for job in jobs], (job.clip.frames() for job in jobs), model)


def align_scripts(
    scripts: Sequence[Script], recordings: Iterable[np.ndarray], model: AcousticModel
) -> list[tuple[SlotTimes, StepFit]]:
    """Align each script with its recording's frames. The timings do not yet say what is wrong."""
    graphs = [script_graph(script) for script in scripts]
    tied = model.trees.tied_states(np.concatenate([graph.contexts for graph in graphs]))
    tied_of_graphs = np.split(tied, np.cumsum([len(graph.contexts) for graph in graphs])[:-1])
    tempered, timings = TEMPER * model.coefficients, []
    for script, frames, graph, states in zip(scripts, recordings, graphs, tied_of_graphs, strict=True):
        observed = observe(frames)
        found = occupancies(graph.states, states, model.monophones.statistics(observed), tempered)
        expected = np.bincount(graph.slots[found.indices], found.data, len(script.phones))
        slots, ends = choose_slots(script, expected)
        phones = np.repeat(script.phones[slots], np.diff(ends, prepend=0))
        timings.append((SlotTimes(slots.tolist(), ends.tolist(), []), _step_fit(observed, phones, model)))
    return timings


def _step_fit(observed: np.ndarray, phones: np.ndarray, model: AcousticModel) -> StepFit:
    misfits = phone_misfits(observed, model.monophones)[np.arange(len(phones)), phones]
    is_phone, levels = phones != PAUSE, observed[:, LEVEL]
    # Speech that transcripts lack ends up in pauses, and enough of it teaches the model that pauses sound so.
    if is_phone.any():
        misfits[~is_phone & (levels > np.median(levels[is_phone]))] = WORST_MISFIT
    return StepFit(misfits.astype(np.float16), is_phone)


def choose_slots(script: Script, expected: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The slots that were spoken and the step at which each ends, from the steps `expected` in every slot.

    A boundary is thus the mean over all paths, which is nearer the truth than that of the best path.
    """
    steps = expected.tolist()
    slots, lengths, pauses = [0], [steps[0]], [0]  # `pauses` has indexes into the other two lists.
    first = 1
    for variant_lengths in script.lengths:
        edges = list(accumulate(variant_lengths, initial=first))
        likeliest = max(starmap(range, pairwise(edges)), key=lambda one: sum(steps[one.start : one.stop]))
        # It takes the time of the other pronunciations too.
        own = [steps[slot] + _TRACE for slot in likeliest]
        stretch = sum(steps[first : edges[-1]]) / sum(own)
        slots += [*likeliest, edges[-1]]
        lengths += [*(length * stretch for length in own), steps[edges[-1]]]
        pauses.append(len(slots) - 1)
        first = edges[-1] + 1
    ends, is_kept = np.cumsum(lengths), np.ones(len(slots), bool)
    for place in pauses[1:-1]:
        if lengths[place] < _SHORTEST_PAUSE:
            is_kept[place] = False
            ends[place - 1] += lengths[place] / 2
    is_kept[0], is_kept[-1] = lengths[0] >= _SHORTEST_AT_AN_END, lengths[-1] >= _SHORTEST_AT_AN_END
    ends = ends[is_kept]
    ends[-1] = expected.sum()
    return np.array(slots)[is_kept], np.rint(ends).astype(np.intp)


def _worst(excess: np.ndarray) -> tuple[float, Stretch]:
    """The largest sum of neighbouring values, and where they lie.

    >>> _worst(np.array([1.0, -3, 2, -1, 4, -9]))
    (5.0, (2, 5))
    """
    running = np.concatenate([[0], np.cumsum(excess)])
    end = int((running - np.minimum.accumulate(running)).argmax())
    start = int(running[: end + 1].argmin())
    return float(running[end] - running[start]), (start, end)
