"""A confusion matrix as C4.5 prints it."""

from collections.abc import Sequence

import numpy as np

MAX_PRINTED_CLASSES = 21


def confusion_text(confusion: np.ndarray, classes: Sequence[str]) -> str:
    """Nothing, if there are too many classes for a page."""
    if len(classes) > MAX_PRINTED_CLASSES:
        return ""
    width = max(5, len(str(confusion.max())) + 1)
    letters = [f"({chr(ord('a') + number)})" for number in range(len(classes))]
    lines = [
        "".join(letter.rjust(width) for letter in letters) + "\t<-classified as",
        (" " + "-" * (width - 1)) * len(classes),
    ]
    for counts, letter, name in zip(confusion.tolist(), letters, classes, strict=True):
        lines.append("".join(str(count or "").rjust(width) for count in counts) + f"\t{letter}: class {name}")
    return "".join(f"\t{line}\n" for line in lines)
