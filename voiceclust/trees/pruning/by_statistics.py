"""Moved to best_first.py and shrinkage.py."""

from voiceclust.trees.pruning.best_first import keep_best_splits as keep_best_splits
from voiceclust.trees.pruning.best_first import split_order as split_order
from voiceclust.trees.pruning.shrinkage import shrink as shrink
