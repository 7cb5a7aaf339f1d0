"""A trained duration model, and its file."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from voiceclust.durations.phone_lengths import PhoneLengths
from voiceclust.durations.scores import Score, describe_left_out
from voiceclust.formats.files import StrPath
from voiceclust.formats.model_file import ModelFile, save_model
from voiceclust.speech.phoneset import PhoneSet
from voiceclust.trees.ensemble import sum_of_leaves
from voiceclust.trees.table import Table
from voiceclust.trees.tree import Tree

KIND = "durations"


@dataclass(frozen=True, eq=False)
class Sample:
    """Some phones of the training corpus, with the seconds that a model which had not seen them predicted."""

    phones: np.ndarray
    predicted: np.ndarray
    actual: np.ndarray


@dataclass(frozen=True, eq=False)
class DurationModel:
    """`trees` joins the readable tree and, if the model is boosted, the ensemble; each starts at a root.

    The readable tree's nodes hold a z-score and its standard deviation. In a boosted model it still gives
    the pauses and, times `deviation_scale`, the deviations; other z-scores are the sum over the ensemble.
    `training` has the corpus's counts and the cross-validated scores, which are of phones that are not pauses.
    """

    phoneset: PhoneSet
    lengths: PhoneLengths
    trees: Tree
    roots: np.ndarray
    deviation_scale: float
    training: dict[str, Any]
    held_out: Sample

    @property
    def is_boosted(self) -> bool:
        return len(self.roots) > 1

    @cached_property
    def tree(self) -> Tree:
        """The readable tree. Its first question sets the pauses apart."""
        return self.trees.subtree(0)[0] if self.is_boosted else self.trees

    @cached_property
    def features(self) -> list[str]:
        """The features that the model asks about."""
        return [
            self.trees.fields[column].name for column in np.unique(self.trees.column[~self.trees.is_leaf])
        ]

    def importance(self) -> dict[str, float]:
        """Each feature's share of the gain on phones that are not pauses, largest first."""
        if not self.is_boosted:
            return self.tree.subtree(self.tree.children(0)[1])[0].importance()
        in_ensemble = np.arange(len(self.trees)) >= self.roots[1]
        return replace(self.trees, gain=self.trees.gain * in_ensemble).importance()

    def run(self, table: Table, rate: float = 1) -> tuple[np.ndarray, np.ndarray]:
        """Each row's seconds and their standard deviation, from a table of the model's `features`."""
        names = table["name"]
        lengths = self.lengths.covering(names.field.values or (), self.phoneset)
        z_scores, deviations = sum_of_leaves(self.tree, self.roots[:1], table).T
        if self.is_boosted:
            spoken = ~np.isin(lengths.phones, self.phoneset.silences)[names.data]
            z_scores[spoken] = sum_of_leaves(self.trees, self.roots[1:], table.take(spoken))[:, 0]
            deviations[spoken] *= self.deviation_scale
        return lengths.seconds(names.data, z_scores, rate), deviations * lengths.deviations[names.data] / rate

    def summary(self) -> str:
        counts = self.training
        size = (
            f"an ensemble of {len(self.roots) - 1:,} trees"
            if self.is_boosted
            else f"a tree of {int(self.tree.is_leaf.sum()):,} leaves"
        )
        corpus = (
            f"{counts['utterances']:,} utterances, {counts['phones']:,} phones, {counts['pauses']:,} pauses"
        )
        score = Score(**counts["held_out"])
        return "\n".join([
            f"{corpus}, phone set {self.phoneset.name}",
            *describe_left_out(counts),
            size,
            f"{score.phones:,} held-out phones: {score}",
        ])  # fmt: skip

    def save(self, path: StrPath) -> None:
        header = {
            "phoneset": self.phoneset.to_header(),
            "phones": self.lengths.phones,
            "deviation_scale": self.deviation_scale,
            "training": self.training,
        }
        arrays = {
            "roots": self.roots,
            **{name: getattr(self.lengths, name) for name in ("counts", "means", "deviations")},
            **{f"held_out.{name}": array for name, array in vars(self.held_out).items()},
        }
        save_model(path, KIND, header, arrays, self.trees)


def load(path: StrPath) -> DurationModel:
    file = ModelFile(path, [KIND])
    with file.reading():
        header, trees, roots = file.header, file.tree(), file.array("roots")
        arrays = [file.array(name) for name in ("counts", "means", "deviations")]
        if any(array.shape != (len(header["phones"]),) for array in arrays) or not np.min(arrays[1:]) > 0:
            raise ValueError("its table of phones is not whole")
        if roots[0] or not 0 <= roots.min() <= roots.max() < len(trees) or trees.value.shape[1] != 2:
            raise ValueError("its trees are not whole")
        return DurationModel(
            PhoneSet.from_header(header["phoneset"]),
            PhoneLengths(tuple(header["phones"]), *arrays),
            trees,
            roots,
            float(header["deviation_scale"]),
            header["training"],
            Sample(*(file.array(f"held_out.{name}") for name in ("phones", "predicted", "actual"))),
        )


def as_model(model: DurationModel | StrPath) -> DurationModel:
    return model if isinstance(model, DurationModel) else load(model)
