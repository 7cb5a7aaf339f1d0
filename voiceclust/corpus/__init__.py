"""Finding, pairing, reading, aligning and checking a corpus.

`reading.read_corpus` is the way in. `discovery` lists the files, the readers in `layouts/` make `Segment`s of
them, and `choosing` keeps those that the user wants. `loading` gives them phones: at once from label files, or
from transcripts when `Corpus.aligned` is called.
"""
