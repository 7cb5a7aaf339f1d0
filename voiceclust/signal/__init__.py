"""Recordings as numbers: analysis, its cache, distances and pitch marks."""
