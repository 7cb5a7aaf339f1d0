"""C4.5 Release 8: its learner, its windowing and its report."""

from voiceclust.tabular.c45.learner import C45Result, fit_c45
from voiceclust.tabular.c45.run import C45Run, run_c45

__all__ = ["C45Result", "C45Run", "fit_c45", "run_c45"]
