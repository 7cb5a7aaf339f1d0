"""scikit-learn estimators that take arrays, and pandas or Polars frames with their text columns."""

from importlib.util import find_spec

if find_spec("sklearn") is None:
    raise ImportError("voiceclust.estimators needs scikit-learn: pip install 'voiceclust[sklearn]'")

from voiceclust.estimators.clusterer import UnitClusterer
from voiceclust.estimators.supervised import C45Classifier, TreeClassifier, TreeRegressor

__all__ = ["C45Classifier", "TreeClassifier", "TreeRegressor", "UnitClusterer"]
