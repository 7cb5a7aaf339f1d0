"""What a split is scored by. To add a criterion, subclass `Criterion` from criterion.py in a new module here."""
