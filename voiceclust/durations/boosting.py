"""An ensemble of z-scores: tables for sequences of phones, then LightGBM's trees for what those leave."""

from dataclasses import replace
from typing import Any

import numpy as np

from voiceclust.durations.additive import fit_terms
from voiceclust.durations.examples import FOLDS, Examples
from voiceclust.durations.phone_lengths import PhoneLengths
from voiceclust.durations.single_tree import HeldOut
from voiceclust.errors import VoiceclustError
from voiceclust.trees.builder import from_lightgbm, lookup_tree
from voiceclust.trees.prediction import predict
from voiceclust.trees.table import Table
from voiceclust.trees.tree import Tree

_TABLE_SHARE = 0.75  # The tables have seen the rows that the trees learn from, so they are trusted less.
_MOST_ROUNDS, _PATIENCE = 1000, 60
_WORTH_REFITTING = 0.1  # A smaller held-out share is not worth a second run on all the rows.
# Sets of distant phones fit noise; their distinctive features and the tables say enough.
_FOR_TABLES_ONLY = ("pp.name", "nn.name")


def require_lightgbm() -> Any:
    try:
        import lightgbm
    except (ImportError, OSError) as error:
        raise VoiceclustError(
            f"boosting needs LightGBM ({error}): install voiceclust's `boost` extra"
        ) from None
    return lightgbm


def fit_ensemble(examples: Examples, lengths: PhoneLengths, threads: int) -> tuple[list[Tree], HeldOut]:
    """Trees that add up to a z-score. One held-out fold decides how many there are."""
    lightgbm, mask = require_lightgbm(), examples.held_out()[0]
    asked = examples.table.select(name for name in examples.table.names if name not in _FOR_TABLES_ONLY)
    asked, ranked_values = _ranked(asked)
    settings = _settings(len(examples), threads)

    def dataset(rows: np.ndarray, targets: np.ndarray, **options: Any) -> Any:
        return lightgbm.Dataset(
            _matrix(asked.take(rows)),
            targets,
            weight=lengths.weights(examples.codes[rows]),
            categorical_feature=[number for number, field in enumerate(asked.fields) if field.values],
            **options,
        )

    def tables_and_rest(rows: np.ndarray) -> tuple[list[Tree], Any]:
        seen = examples.take(rows)
        z_scores = lengths.z_scores(seen.codes, seen.seconds)
        tables, explained = _tables(seen.table, z_scores)
        return tables, dataset(rows, z_scores - explained)

    tables, training = tables_and_rest(~mask)
    unseen = examples.take(mask)
    z_scores = np.zeros(len(unseen))
    if tables:
        joined, roots = Tree.join(tables)
        z_scores = predict(joined, unseen.table, roots=roots)[:, 0]
    left = lengths.z_scores(unseen.codes, unseen.seconds) - z_scores
    booster = lightgbm.train(
        settings,
        training,
        _MOST_ROUNDS,
        valid_sets=[dataset(mask, left, reference=training)],
        callbacks=[lightgbm.early_stopping(_PATIENCE, verbose=False)],
    )
    z_scores += booster.predict(_matrix(asked.take(mask)), num_threads=threads)
    held_out = HeldOut(np.flatnonzero(mask), lengths.seconds(unseen.codes, z_scores))

    if mask.mean() > _WORTH_REFITTING:
        tables, training = tables_and_rest(np.ones(len(examples), bool))
        booster = lightgbm.train(settings, training, booster.best_iteration * FOLDS // (FOLDS - 1))
    trees = from_lightgbm(booster.dump_model(), asked.fields)
    return [*tables, *(_unranked(tree, ranked_values) for tree in trees)], held_out


def _ranked(table: Table) -> tuple[Table, dict[int, np.ndarray]]:
    """Replace fractions by their ranks, as `from_lightgbm` needs. Also returns each such column's values."""
    columns, values = list(table.columns), {}
    for number, column in enumerate(columns):
        if column.data.dtype.kind == "f":
            values[number], ranks = np.unique(column.data, return_inverse=True)
            columns[number] = replace(column, data=ranks)
    return Table(columns, len(table)), values


def _unranked(tree: Tree, ranked_values: dict[int, np.ndarray]) -> Tree:
    """Move each threshold from between two ranks to between their values."""
    operand = tree.operand.copy()
    for column, values in ranked_values.items():
        nodes = (tree.column == column) & ~tree.is_leaf
        operand[nodes] = np.interp(operand[nodes], np.arange(len(values)), values)
    return replace(tree, operand=operand)


def _settings(rows: int, threads: int) -> dict[str, Any]:
    """More examples allow larger trees and larger steps."""
    scale = max(rows / 50_000, 1)
    return {
        "learning_rate": min(0.06 * scale**0.15, 0.1),
        "num_leaves": min(int(31 * scale**0.6), 255),
        "feature_fraction": 0.3,
        "lambda_l2": 30,
        "min_data_in_leaf": 5,
        "min_data_per_group": 20,
        "max_cat_to_onehot": 12,
        "force_col_wise": True,
        "deterministic": True,
        "num_threads": threads,
        "verbose": -1,
    }


def _matrix(table: Table) -> np.ndarray:
    return np.array([column.data for column in table.columns], np.float32).T


def _tables(table: Table, z_scores: np.ndarray) -> tuple[list[Tree], np.ndarray]:
    """The additive model's terms for sequences of phones as trees, and their sum for each row."""
    trees, explained = [], np.zeros(len(table))
    for term in fit_terms(table, z_scores)[0]:
        if len(term.features) > 1:
            cells, rows = np.unique(term.cells, return_index=True)
            effects = term.effects * _TABLE_SHARE
            trees.append(lookup_tree(table.take(rows), term.features, effects[cells], term.counts[cells]))
            explained += effects[term.cells]
    return trees, explained
