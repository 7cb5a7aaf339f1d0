"""Finding, pairing, reading, aligning and checking a corpus.

`reading.read_corpus` is the way in. `discovery` lists the files, the readers in `layouts/` make entries of them,
and `choosing` keeps those that the user wants. `loading` then gets their phones, through `labelled` or through
`transcribed`, and gives a `corpus.Corpus`. `preparing` is what a voice asks of it beyond that.
"""
