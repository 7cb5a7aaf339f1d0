"""Finding each node's best question."""
