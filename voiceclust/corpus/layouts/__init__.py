"""One small reader for each way that people lay a corpus out.

A reader is a function `segments(listing)`, from the folder's files to `Segment`s. To add a layout of
transcripts, write such a module here and list it in `transcripts.py`.
"""
