"""Models as pages, as text, as Graphviz and in notebooks."""

from voiceclust.report.tree_views import show, tree_graphviz, tree_text
from voiceclust.report.writing import WrittenReport, write_report

__all__ = ["WrittenReport", "show", "tree_graphviz", "tree_text", "write_report"]
