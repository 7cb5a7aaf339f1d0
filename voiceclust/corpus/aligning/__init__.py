"""Finding the times of phones from transcripts, with a model that is trained on the corpus itself.

`scripts` says what may be said, and `graphs` turns that into states. `training` makes the model, and `timing`
applies it and judges the result. `segments` does all this for a corpus, `textgrids` writes the result, and
`aligner` keeps the model for new recordings.
"""
