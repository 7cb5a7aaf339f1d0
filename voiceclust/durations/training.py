"""From a corpus to a model."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Unpack

import numpy as np

from voiceclust.corpus.corpus import Corpus
from voiceclust.corpus.options import CorpusOptions
from voiceclust.corpus.reading import as_corpus
from voiceclust.durations.boosting import fit_ensemble, require_lightgbm
from voiceclust.durations.examples import FOLDS, Examples, TrainingSet, training_set
from voiceclust.durations.model import DurationModel, Sample, utterance_digests
from voiceclust.durations.phone_lengths import PhoneLengths
from voiceclust.durations.scores import Score, scores_by_phone
from voiceclust.durations.single_tree import fit_tree, squared_z_error
from voiceclust.executor import Executor
from voiceclust.formats.files import StrPath
from voiceclust.speech.context import own_names
from voiceclust.speech.phoneset import UNALIGNED
from voiceclust.trees.builder import TreeBuilder, graft
from voiceclust.trees.table import Field
from voiceclust.trees.threads import available_cores
from voiceclust.trees.tree import Tree

_SAMPLE = 5000


def train(
    corpus: Corpus | StrPath,
    *,
    boost: bool = False,
    **corpus_options: Unpack[CorpusOptions],
) -> DurationModel:
    """Learn the durations of a corpus's phones and pauses.

    Args:
        corpus: a folder with labels that have times, or with recordings and transcripts; or a corpus from
            `read_corpus`, which also takes your own features and the choice of those to ask about.
        boost: fit an ensemble beside the readable tree. It is more exact, and needs LightGBM.
        corpus_options: those of `read_corpus`, such as `only`, `language` and `workers`.
    """
    if boost:
        require_lightgbm()
    corpus, executor = as_corpus(corpus, corpus_options)
    material, own_features = training_set(corpus), own_names(corpus.utterances)
    # Aligning a transcript again may give other times, so then the recordings are remembered too.
    was_aligned = corpus.from_transcripts
    digests = {one for own in utterance_digests(corpus, by_recording=was_aligned).values() for one in own}
    front_end = corpus.front_end if was_aligned else None
    del corpus  # only the columns are needed from here on
    speech, pauses = material.speech, material.pauses
    speech_tree, lengths, held_out = fit_tree(speech, executor)
    ensemble: list[Tree] = []
    deviation_scale = 1.0
    if boost:
        tree_error = squared_z_error(speech, lengths, held_out)
        ensemble, held_out = fit_ensemble(speech, lengths, executor.workers or available_cores())
        deviation_scale = (squared_z_error(speech, lengths, held_out) / tree_error) ** 0.5

    # One feature can have one field only, and a column of both tables has the same in each.
    fields = tuple({field.name: field for field in (*speech.table.fields, *pauses.table.fields)}.values())
    tree = _pauses_apart(_over(fields, _pause_tree(pauses, executor)), _over(fields, speech_tree), speech)
    trees, roots = Tree.join([tree, *(_over(fields, member) for member in ensemble)])
    phones, actual = speech.table["name"].decoded()[held_out.rows].astype(str), speech.seconds[held_out.rows]
    by_phone = scores_by_phone(phones, held_out.seconds, actual)
    return DurationModel(
        phoneset=speech.phoneset,
        lengths=_all_lengths(lengths, material),
        trees=trees,
        roots=roots,
        deviation_scale=deviation_scale,
        training={
            **material.counts,
            "held_out": asdict(Score.of(held_out.seconds, actual)),
            "held_out_per_phone": {phone: asdict(score) for phone, score in by_phone.items()},
        },
        held_out=_sample(phones, held_out.seconds, actual),
        own_features=tuple(own_features),
        digests=frozenset(digests),
        front_end=front_end,
    )


def _pause_tree(pauses: Examples, executor: Executor) -> Tree:
    if len(pauses) >= 2 * FOLDS:
        return fit_tree(pauses, executor)[0]
    builder = TreeBuilder()
    builder.leaf(weight=len(pauses), value=[0, 1])
    return builder.tree(pauses.table.fields)


def _over(fields: Sequence[Field], tree: Tree) -> Tree:
    """The tree over more fields, and with room for a deviation if it has none."""
    names = [field.name for field in fields]
    column = np.array([names.index(field.name) for field in tree.fields], np.int32)[tree.column]
    value = np.pad(tree.value, ((0, 0), (0, 2 - tree.value.shape[1])))
    return replace(tree, fields=tuple(fields), column=column, value=value)


def _pauses_apart(pause_tree: Tree, speech_tree: Tree, speech: Examples) -> Tree:
    """Both trees under the question whether the phone is a pause."""
    fields, names = speech_tree.fields, speech.table["name"].field
    builder = TreeBuilder()
    builder.among(
        fields.index(names),
        [names.codes[silence] for silence in speech.phoneset.silences],
        weight=pause_tree.weight[0] + speech_tree.weight[0],
        cost=pause_tree.cost[0] + speech_tree.cost[0],
        value=speech_tree.value[0],
    )
    builder.leaf()
    builder.leaf()
    return graft(builder.tree(fields), {1: pause_tree, 2: speech_tree})


def _all_lengths(spoken: PhoneLengths, material: TrainingSet) -> PhoneLengths:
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


def _sample(phones: np.ndarray, predicted: np.ndarray, actual: np.ndarray) -> Sample:
    chosen = np.sort(np.random.default_rng(0).permutation(len(phones))[:_SAMPLE])
    return Sample(phones[chosen], predicted[chosen].astype(np.float32), actual[chosen].astype(np.float32))
