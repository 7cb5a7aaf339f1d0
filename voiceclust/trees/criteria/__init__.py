"""What a split should reduce: one class for each kind of target."""
