"""Finding the times of phones from transcripts, with a model that is trained on the corpus itself.

`aligner` runs the steps: `scripts` says what may be said, `graphs` turns that into states, `training` and
`contexts` make the model, `timing` applies it, and `mismatches` judges the result. `textgrids` writes it.
"""

from voiceclust.corpus.aligning.aligner import Aligned, align_entries

__all__ = ["Aligned", "align_entries"]
