"""From a corpus to a model."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace

import numpy as np

from voiceclust.corpus.reading import Corpus, as_corpus
from voiceclust.durations.boosting import fit_ensemble, require_lightgbm
from voiceclust.durations.examples import FOLDS, Examples, Material, gather
from voiceclust.durations.model import DurationModel, Sample
from voiceclust.durations.phone_lengths import PhoneLengths
from voiceclust.durations.scores import Score
from voiceclust.durations.single_tree import HeldOut, fit_tree, squared_z_error
from voiceclust.executor import Executor
from voiceclust.formats.files import StrPath
from voiceclust.speech.phoneset import UNALIGNED
from voiceclust.trees.ensemble import TreeBuilder
from voiceclust.trees.table import Field
from voiceclust.trees.threads import available_cores
from voiceclust.trees.tree import NODE_ARRAYS, Tree

_SAMPLE = 5000


def train(
    corpus: Corpus | StrPath,
    *,
    boost: bool = False,
    only: StrPath | Iterable[str] | None = None,
    executor: Executor | None = None,
) -> DurationModel:
    """Learn the durations of a corpus's phones and pauses: one tree or, with `boost`, an ensemble."""
    if boost:
        require_lightgbm()
    executor = executor or Executor()
    material = gather(as_corpus(corpus, only, executor))
    del corpus  # only the columns are needed from here on
    speech, pauses = material.speech, material.pauses
    speech_tree, lengths, held_out = fit_tree(speech, executor)
    ensemble: list[Tree] = []
    deviation_scale = 1.0
    if boost:
        tree_error = squared_z_error(speech, lengths, held_out)
        ensemble, held_out = fit_ensemble(speech, lengths, executor.workers or available_cores())
        deviation_scale = (squared_z_error(speech, lengths, held_out) / tree_error) ** 0.5

    # One feature can have one field only, and `name` is the same in both tables.
    fields = tuple({field.name: field for field in (*speech.table.fields, *pauses.table.fields)}.values())
    tree = _pauses_apart(_over(fields, _pause_tree(pauses, executor)), _over(fields, speech_tree), speech)
    trees, roots = Tree.join([tree, *(_over(fields, member) for member in ensemble)])
    score = Score.of(held_out.seconds, speech.seconds[held_out.rows])
    return DurationModel(
        speech.phoneset,
        _all_lengths(lengths, material),
        trees,
        roots,
        deviation_scale,
        {**material.counts, "held_out": asdict(score)},
        _sample(speech, held_out),
    )


def _pause_tree(pauses: Examples, executor: Executor) -> Tree:
    if len(pauses) >= 2 * FOLDS:
        return fit_tree(pauses, executor)[0]
    builder = TreeBuilder(pauses.table.fields)
    builder.leaf(0, len(pauses))
    return replace(builder.tree(), value=np.array([[0.0, 1.0]]))


def _over(fields: Sequence[Field], tree: Tree) -> Tree:
    """The tree over more fields, and with room for a deviation if it has none."""
    names = [field.name for field in fields]
    column = np.array([names.index(field.name) for field in tree.fields], np.int32)[tree.column]
    value = np.pad(tree.value, ((0, 0), (0, 2 - tree.value.shape[1])))
    return replace(tree, fields=tuple(fields), column=column, value=value)


def _pauses_apart(pause_tree: Tree, speech_tree: Tree, speech: Examples) -> Tree:
    """Both trees under the question whether the phone is a pause."""
    fields, names = speech_tree.fields, speech.table["name"].field
    builder = TreeBuilder(fields)
    silences = [names.codes[silence] for silence in speech.phoneset.silences]
    builder.among(fields.index(names), silences, pause_tree.weight[0] + speech_tree.weight[0])
    builder.leaf(0, 0)
    builder.leaf(0, 0)
    top = _over(fields, builder.tree())
    top.value[0], top.cost[0] = speech_tree.value[0], pause_tree.cost[0] + speech_tree.cost[0]
    joined, roots = Tree.join([top, pause_tree, speech_tree])
    for name in NODE_ARRAYS:
        array = getattr(joined, name)
        array[1:3] = array[roots[1:]]
    return joined.subtree(0)[0]


def _all_lengths(spoken: PhoneLengths, material: Material) -> PhoneLengths:
    """The phones that training saw, the pauses, and a typical unaligned word."""
    silent, silences = material.pauses.lengths(), material.speech.phoneset.silences
    entries = {}
    for code, phone in enumerate(spoken.phones):
        source = silent if phone in silences else spoken
        if source.counts[code] or phone in silences:
            entries[phone] = source.counts[code], source.means[code], source.deviations[code]
    if material.unaligned_seconds.any():
        # The tree knows nothing of these, so they get no deviation for it to move them by.
        entries[UNALIGNED] = 0, material.unaligned_seconds.mean(), 1e-4
    return PhoneLengths(tuple(entries), *map(np.array, zip(*entries.values(), strict=True)))


def _sample(speech: Examples, held_out: HeldOut) -> Sample:
    chosen = np.sort(np.random.default_rng(0).permutation(len(held_out.rows))[:_SAMPLE])
    rows = held_out.rows[chosen]
    phones = speech.table["name"].decoded()[rows].astype(str)
    return Sample(
        phones, held_out.seconds[chosen].astype(np.float32), speech.seconds[rows].astype(np.float32)
    )
