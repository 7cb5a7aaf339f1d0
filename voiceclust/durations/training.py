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
from voiceclust.durations.model import KIND, DurationModel, Sample, utterance_digests, warn_of_left_out
from voiceclust.durations.phone_lengths import PhoneLengths
from voiceclust.durations.scores import Score, scores_by_phone
from voiceclust.durations.single_tree import fit_tree, squared_z_error
from voiceclust.executor import Executor
from voiceclust.formats.files import StrPath, check_writable
from voiceclust.formats.model_file import model_kind
from voiceclust.speech.context import own_names
from voiceclust.speech.phoneset import UNALIGNED
from voiceclust.trees.builder import TreeBuilder, graft
from voiceclust.trees.table import Field
from voiceclust.trees.threads import available_cores
from voiceclust.trees.tree import Tree

_SAMPLE = 5000  # The model keeps so many held-out predictions, for its report.


def train(
    corpus: Corpus | StrPath,
    output: StrPath | None = None,
    *,
    boost: bool = False,
    **corpus_options: Unpack[CorpusOptions],
) -> DurationModel:
    """Learn the durations of a corpus's phones and pauses.

    Args:
        corpus: a folder with timed labels or with recordings and transcripts, or what `read_corpus` gave.
        output: the file to save the model in.
        boost: fit an ensemble beside the readable tree. It is more exact, and needs LightGBM.
        corpus_options: those of `read_corpus`, such as `only`, `language` and `workers`.

    Returns:
        A `DurationModel`, for `predict`, `test` and `export_festival`.

    Example:
        >>> voiceclust.durations.train("data/demo", "demo.durations", only=["demo_001", "demo_002"])
        <DurationModel: a tree of ... leaves; held out: RMSE ...>
    """
    if output is not None:
        check_writable(output, model_kind(KIND))
    if boost:
        require_lightgbm()
    corpus, executor = as_corpus(corpus, corpus_options)
    warn_of_left_out(corpus)
    examples, own_features = training_set(corpus), own_names(corpus.utterances)
    # Aligning a transcript again may give other times, so then the recordings are remembered too.
    was_aligned = corpus.from_transcripts
    digests = {one for own in utterance_digests(corpus, by_recording=was_aligned).values() for one in own}
    front_end = corpus.front_end if was_aligned else None
    del corpus  # From here on, only the columns are needed.
    speech, pauses = examples.speech, examples.pauses
    speech_tree, lengths, held_out = fit_tree(speech, executor)
    ensemble: list[Tree] = []
    deviation_scale = 1.0
    if boost:
        tree_error = squared_z_error(speech, lengths, held_out)
        ensemble, held_out = fit_ensemble(speech, lengths, executor.workers or available_cores())
        deviation_scale = (squared_z_error(speech, lengths, held_out) / tree_error) ** 0.5

    # The two tables share some features, and each of those has the same field in both.
    fields = tuple({field.name: field for field in (*speech.table.fields, *pauses.table.fields)}.values())
    pause_tree = _with_fields(fields, _pause_tree(pauses, executor))
    tree = _pauses_apart(pause_tree, _with_fields(fields, speech_tree), speech)
    trees, roots = Tree.join([tree, *(_with_fields(fields, member) for member in ensemble)])
    phones, actual = speech.table["name"].decoded()[held_out.rows].astype(str), speech.seconds[held_out.rows]
    by_phone = scores_by_phone(phones, held_out.seconds, actual)
    model = DurationModel(
        phoneset=speech.phoneset,
        lengths=_all_lengths(lengths, examples),
        trees=trees,
        roots=roots,
        deviation_scale=deviation_scale,
        training={
            **examples.counts,
            "held_out": asdict(Score.of(held_out.seconds, actual)),
            "held_out_per_phone": {phone: asdict(score) for phone, score in by_phone.items()},
        },
        held_out=_sample(phones, held_out.seconds, actual),
        own_features=tuple(own_features),
        digests=frozenset(digests),
        front_end=front_end,
    )
    if output is not None:
        model.save(output)
    return model


def _pause_tree(pauses: Examples, executor: Executor) -> Tree:
    if len(pauses) >= 2 * FOLDS:
        return fit_tree(pauses, executor)[0]
    builder = TreeBuilder()
    builder.leaf(weight=len(pauses), value=[0, 1])
    return builder.tree(pauses.table.fields)


def _with_fields(fields: Sequence[Field], tree: Tree) -> Tree:
    """Renumber the tree's columns for `fields`, and make room for a deviation if it has none."""
    names = [field.name for field in fields]
    column = np.array([names.index(field.name) for field in tree.fields], np.int32)[tree.column]
    value = np.pad(tree.value, ((0, 0), (0, 2 - tree.value.shape[1])))
    return replace(tree, fields=tuple(fields), column=column, value=value)


def _pauses_apart(pause_tree: Tree, speech_tree: Tree, speech: Examples) -> Tree:
    """Join both trees under the question whether the phone is a pause."""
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


def _all_lengths(spoken: PhoneLengths, examples: TrainingSet) -> PhoneLengths:
    """The phones that training saw, the pauses, and a typical unaligned word."""
    silent, silences = examples.pauses.lengths(), examples.speech.phoneset.silences
    entries = {}
    for code, phone in enumerate(spoken.phones):
        source = silent if phone in silences else spoken
        if source.counts[code] or phone in silences:
            entries[phone] = source.counts[code], source.means[code], source.deviations[code]
    if examples.unaligned_seconds.any():
        # The tree knows nothing of these, so they get no deviation for it to move them by.
        entries[UNALIGNED] = 0, examples.unaligned_seconds.mean(), 1e-4
    return PhoneLengths(tuple(entries), *map(np.array, zip(*entries.values(), strict=True)))


def _sample(phones: np.ndarray, predicted: np.ndarray, actual: np.ndarray) -> Sample:
    chosen = np.sort(np.random.default_rng(0).permutation(len(phones))[:_SAMPLE])
    return Sample(phones[chosen], predicted[chosen].astype(np.float32), actual[chosen].astype(np.float32))
