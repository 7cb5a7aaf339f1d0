"""Choosing what to record: the sentences of a text that are easy to read, in the order that teaches a voice most."""
