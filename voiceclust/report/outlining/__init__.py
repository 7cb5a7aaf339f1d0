"""From each kind of model to its outlines."""
