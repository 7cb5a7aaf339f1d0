"""The studio: a local page on which to record a voice, hear it grow, and correct it."""
