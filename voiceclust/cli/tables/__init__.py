"""Commands that work on tables."""
