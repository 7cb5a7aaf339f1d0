"""What a split is scored by. To add a criterion, subclass `Criterion` from additive.py in a new module here."""
