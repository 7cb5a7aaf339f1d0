"""Moved to criterion.py, variance.py and impurity.py."""

from voiceclust.trees.criteria.criterion import Criterion as Criterion
from voiceclust.trees.criteria.variance import Variance as Variance
