"""C4.5's own rules for choosing tests and for pruning."""
