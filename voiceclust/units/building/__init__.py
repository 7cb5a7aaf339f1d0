"""From a corpus to a voice: measuring its units, and growing a tree for each type."""
