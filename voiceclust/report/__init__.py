"""Models as pages, as text, as Graphviz and in notebooks."""

from voiceclust.report.notebook import show
from voiceclust.report.text_and_graph import tree_graphviz, tree_text
from voiceclust.report.writing import WrittenReport, write_report

__all__ = ["WrittenReport", "show", "tree_graphviz", "tree_text", "write_report"]
