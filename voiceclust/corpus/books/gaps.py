"""The sound and the text that lie between the sentences which were found."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from voiceclust.corpus.books.book_text import BookText
from voiceclust.corpus.books.phrases import STEP
from voiceclust.corpus.books.sentences import Found, Recording
from voiceclust.corpus.chapters import DIFFERENCE, OTHER_SOUND, UNREAD_TEXT, Gap

_SHORTEST_GAP = 0.5 / STEP  # Less sound than this is a breath or a click.

# The places between sentences, as a recording's number and the number of the sentence that follows.
_Between = tuple[int, int]


def gaps_in(recordings: Sequence[Recording], found: Sequence[Found]) -> list[list[Gap]]:
    """Each recording's gaps, in order."""
    spans: dict[_Between, tuple[int, int]] = {}
    with_sound = set()
    for number, (recording, (sentences, sounds)) in enumerate(zip(recordings, found, strict=True)):
        starts = np.array([start for start, _ in sounds])
        so_far = np.cumsum([0, *(end - start for start, end in sounds)])
        edges = [recording.pieces[0].first, *(step for one in sentences for step in (one.start, one.end))]
        for place, span in enumerate(zip(edges[::2], [*edges[1::2], recording.pieces[-1].last], strict=True)):
            spans[number, place] = span
            if np.ptp(so_far[np.searchsorted(starts, span)]) >= _SHORTEST_GAP or not sentences:
                with_sound.add((number, place))

    texts = _texts_left_out(recordings, found, with_sound)
    gaps: list[list[Gap]] = [[] for _ in recordings]
    for between in sorted(with_sound | texts.keys()):
        text, path = " ".join(texts.get(between, ())), recordings[between[0]].pieces[0].path
        cause = UNREAD_TEXT if between not in with_sound else DIFFERENCE if text else OTHER_SOUND
        start, end = (round(step * STEP, 2) for step in spans[between])
        gaps[between[0]].append(Gap(path, start, end, cause, text))
    return gaps


def _texts_left_out(
    recordings: Sequence[Recording], found: Sequence[Found], with_sound: set[_Between]
) -> dict[_Between, list[str]]:
    """Each passage that no sentence has, at the place between sentences where it would have been read."""
    readers: dict[BookText, list[int]] = defaultdict(list)
    for number, recording in enumerate(recordings):
        readers[recording.text].append(number)
    texts = defaultdict(list)
    for text, numbers in readers.items():
        in_order = sorted(
            (one.first, one.last, number, place)
            for number in numbers
            for place, one in enumerate(found[number].sentences)
        )
        for earlier, later in pairwise([None, *in_order, None]):
            first, last = earlier[1] if earlier else 0, later[0] if later else len(text)
            if not text.is_optional[first:last].all():
                # Between two chapters it is the later one's heading, unless only the earlier has sound left over.
                beside = [(later[2], later[3])] if later else []
                beside += [(earlier[2], earlier[3] + 1)] if earlier else []
                between = max(beside, key=with_sound.__contains__, default=(numbers[0], 0))
                texts[between].append(text.between(first, last))
    return texts
