"""Scoring a voice on recordings that it was not built from."""
