"""One small reader for each way that people lay a corpus out.

A reader is a function `entries(listing)`, from the folder's files to immutable entries. To add a layout of
transcripts, write such a module here and list it in `transcripts.py`.
"""
