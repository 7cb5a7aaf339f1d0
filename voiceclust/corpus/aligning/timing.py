"""The aligner's work on sound: train on a sample, then time every recording on the executor."""

from collections.abc import Sequence
from functools import partial
from itertools import accumulate, pairwise, starmap

import numpy as np

from voiceclust.corpus.aligning.graphs import script_graph
from voiceclust.corpus.aligning.mismatches import TickFit, wrong_stretches
from voiceclust.corpus.aligning.scripts import PAUSE, Job, Script, SlotTimes
from voiceclust.corpus.aligning.training import TEMPER, AcousticModel, train_aligner
from voiceclust.executor import Executor
from voiceclust.hmm.forward_backward import occupancies
from voiceclust.hmm.misfit import WORST_MISFIT, phone_misfits
from voiceclust.hmm.ticks import LEVEL, observe
from voiceclust.trees.threads import available_cores

_SAMPLE_SECONDS = 25 * 60  # more than this makes the boundaries no better
_ENOUGH_EXAMPLES = 20  # of a phone; the sample takes in further utterances until it has them
_SECONDS_A_TASK = 240
_TRACE = 1e-6  # ticks; keeps a division defined where a word was given none
_SHORTEST_PAUSE, _SHORTEST_AT_AN_END = 4, 2  # ticks; anything shorter belongs to the phones beside it


def time_recordings(jobs: Sequence[Job], phones: int, executor: Executor) -> list[SlotTimes]:
    """The timing of each job. Training takes bounded time and memory, so it stays in this process."""
    sample = _sample(jobs, phones)
    observed = [observe(job.take.frames()) for job in sample]
    model = train_aligner(
        observed, [job.script for job in sample], phones, executor.workers or available_cores()
    )
    del observed
    task_of_job = np.cumsum([job.seconds for job in jobs]) // _SECONDS_A_TASK
    edges = [0, *(np.flatnonzero(np.diff(task_of_job)) + 1), len(jobs)]
    tasks = [jobs[start:end] for start, end in pairwise(edges)]
    results = executor.map(partial(_time_all, model=model), tasks, label="aligning")
    timings, fits = zip(*(one for result in results for one in result), strict=True)
    return [one._replace(wrong=wrong) for one, wrong in zip(timings, wrong_stretches(fits), strict=True)]


def _sample(jobs: Sequence[Job], phones: int) -> list[Job]:
    chosen, seconds, examples = [], 0.0, np.zeros(phones, np.intp)
    for number in np.random.default_rng(0).permutation(len(jobs)):
        job = jobs[number]
        is_needed = seconds < 2 * _SAMPLE_SECONDS and examples[job.script.phones].min() < _ENOUGH_EXAMPLES
        if seconds < _SAMPLE_SECONDS or is_needed:
            chosen.append(job)
            seconds += job.seconds
            examples += np.bincount(job.script.phones, minlength=phones)
    return chosen


def _time_all(jobs: Sequence[Job], model: AcousticModel) -> list[tuple[SlotTimes, TickFit]]:
    """What is wrong can only be told beside the whole corpus, so the timings do not have it yet."""
    graphs = [script_graph(job.script) for job in jobs]
    tied = model.trees.tied_states(np.concatenate([graph.contexts for graph in graphs]))
    tied_of_graphs = np.split(tied, np.cumsum([len(graph.contexts) for graph in graphs])[:-1])
    tempered, timings = TEMPER * model.coefficients, []
    for job, graph, states in zip(jobs, graphs, tied_of_graphs, strict=True):
        observed = observe(job.take.frames())
        found = occupancies(graph.states, states, model.monophones.statistics(observed), tempered)
        expected = np.bincount(graph.slots[found.indices], found.data, len(job.script.phones))
        slots, ends = choose_slots(job.script, expected)
        phones = np.repeat(job.script.phones[slots], np.diff(ends, prepend=0))
        fit = _tick_fit(observed, phones, model)
        timings.append((SlotTimes(slots.tolist(), ends.tolist(), []), fit))
    return timings


def _tick_fit(observed: np.ndarray, phones: np.ndarray, model: AcousticModel) -> TickFit:
    misfits = phone_misfits(observed, model.monophones)[np.arange(len(phones)), phones]
    is_phone, levels = phones != PAUSE, observed[:, LEVEL]
    # Speech that transcripts lack ends up in pauses, and enough of it teaches the model that pauses sound so.
    if is_phone.any():
        misfits[~is_phone & (levels > np.median(levels[is_phone]))] = WORST_MISFIT
    return TickFit(misfits.astype(np.float16), is_phone)


def choose_slots(script: Script, expected: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The slots that were spoken and the tick at which each ends, from the ticks `expected` in every slot.

    A boundary is thus the mean over all paths, which is nearer the truth than that of the best path.
    """
    ticks = expected.tolist()
    slots, lengths, pauses = [0], [ticks[0]], [0]  # `pauses` has places in the other two
    first = 1
    for variant_lengths in script.lengths:
        edges = list(accumulate(variant_lengths, initial=first))
        likeliest = max(starmap(range, pairwise(edges)), key=lambda one: sum(ticks[one.start : one.stop]))
        # It takes the time of the other pronunciations too.
        own = [ticks[slot] + _TRACE for slot in likeliest]
        stretch = sum(ticks[first : edges[-1]]) / sum(own)
        slots += [*likeliest, edges[-1]]
        lengths += [*(length * stretch for length in own), ticks[edges[-1]]]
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
