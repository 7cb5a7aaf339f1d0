"""xlabel files: a header that ends in `#`, then rows of end time, colour and label."""

from pathlib import Path

import numpy as np

from voiceclust.errors import VoiceclustError
from voiceclust.formats.alignment import Alignment, Tier


def parse_xlabel(text: str, path: Path) -> Alignment:
    lines = [line.strip() for line in text.split("\n")]
    labels, ends = [], []
    first = lines.index("#") + 1
    for number, line in enumerate(lines[first:], first + 1):
        if cells := line.split():
            try:
                ends.append(float(cells[0]))
                labels.append(cells[2])
            except (ValueError, IndexError):
                raise VoiceclustError("expected an end time, a colour and a label", path, number) from None
    return Alignment(path.stem, path, Tier(labels, np.array([0.0, *ends])[:-1], np.array(ends)))


def format_xlabel(tier: Tier) -> str:
    return "#\n" + "".join(
        f"{end:.6f} 125 {label}\n" for label, end in zip(tier.labels, tier.ends, strict=True)
    )
