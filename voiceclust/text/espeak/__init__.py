"""Pronunciations from the program espeak-ng."""
