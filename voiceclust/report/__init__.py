"""Models as pages, as text, as Graphviz and in notebooks."""

from voiceclust.report.notebook import show
from voiceclust.report.text import tree_graphviz, tree_text
from voiceclust.report.writing import Written, write_report

__all__ = ["Written", "show", "tree_graphviz", "tree_text", "write_report"]
