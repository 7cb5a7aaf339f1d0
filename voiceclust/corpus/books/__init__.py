"""Cutting long recordings, such as the chapters of an audiobook, into sentences that say their text.

`phrases` cuts the sound at its pauses, and `book_text` reads the text. `search` finds which words each phrase says,
if any. It needs a model of the speaker, which `bootstrap` learns from the book itself, and `following` takes it
through whole recordings. `sentences` joins the phrases that were found, and `cutting` does all this for a corpus.
The sentences are then aligned and judged like those of any other corpus, and `gaps` tells what was left out.
"""
