"""Telling a corpus's own files from those that voiceclust wrote among them."""

from dataclasses import replace
from functools import cache
from pathlib import Path

from voiceclust.corpus.discovery import Listing, suffix_of
from voiceclust.corpus.layouts.label_files import holds_labels
from voiceclust.formats.audio_output import is_synthetic
from voiceclust.formats.protection import ALIGNED, LEDGER, written_as


def without_generated(listing: Listing, folder: Path) -> Listing:
    """Without synthetic speech, predicted labels, and what `align` made of a corpus that has its own.

    Labels that the user points at stay: those given as such, or in a `folder` that holds no recordings.
    """
    has_outputs = cache(lambda place: (place / LEDGER).exists())
    audio = [path for path in listing.audio if not (has_outputs(path.parent) and is_synthetic(path))]
    if listing.are_labels_chosen or not any(path.is_relative_to(folder) for path in listing.audio):
        return replace(listing, audio=audio)
    plain = [path for path in listing.maybe_labels if suffix_of(path) == ".txt"]
    origins = {path: written_as(path) for path in listing.labels + plain if has_outputs(path.parent)}
    generated = {path for path, origin in origins.items() if origin not in (None, ALIGNED.name)}
    labels = [path for path in listing.labels if path not in generated]

    # Files of `align` that the user has corrected go with the rest of their folder.
    aligned_kinds = {
        (path.parent, suffix_of(path)) for path, origin in origins.items() if origin == ALIGNED.name
    }
    if aligned_kinds:
        own = [path for path in labels if (path.parent, suffix_of(path)) not in aligned_kinds]
        if holds_labels(own):
            labels = own
    return replace(
        listing,
        labels=labels,
        maybe_labels=[path for path in listing.maybe_labels if path not in generated],
        audio=audio,
        texts=[path for path in listing.texts if path not in generated],
        generated=len(generated),
    )
