"""A text that comes a few characters at a time, as a language model writes it."""

import re
from collections.abc import Callable

from voiceclust.text.tokens import SENTENCE_ENDS, SHORT_LINE, closing_marks, stretches, without_layout

# Whether a full stop ends a sentence depends on the next word, which is of one of these kinds.
_NEXT_WORDS = ("and", "And", "a", "7")
_UNSPACED_ENDS = "".join(mark for mark in SENTENCE_ENDS if mark > "\u3000")
_WHOLE_WORDS = re.compile(f".*[\\s{_UNSPACED_ENDS}]", re.DOTALL)
_OPEN_EMPHASIS = re.compile(r"(?<![\w*])[*_]{1,3}\w[^*_\n]{0,200}\Z")
_SILENT = "\u200b"


def whole_sentences(text: str, is_listed: Callable[[str], object] | None = None) -> tuple[str, str]:
    """Divide a text into the sentences that nothing later can change, and the rest, to which more is then added.

    Read one after another, the parts give the sentences of the whole text. `is_listed` is as for `stretches`.

    >>> whole_sentences("Good morning.\\nI am Dr. ")
    ('Good morning.\\n', 'I am Dr. ')
    """
    if not (found := _WHOLE_WORDS.match(text)):
        return "", text
    # The stars around emphasised words are silent only as a pair, so no cut may part them.
    text = without_layout(found[0]) + text[found.end() :]
    emphasis = _OPEN_EMPHASIS.search(text, 0, found.end())
    known = text[: emphasis.start() if emphasis else found.end()]
    cut = len(known)
    for word in _NEXT_WORDS:
        finished = list(stretches(known + word, is_listed))[:-1]
        if not finished:
            return "", text
        cut = min(cut, finished[-1][-1].end)
    cut += len(closing_marks(known[cut:]))
    # A short line ends a sentence, so the rest of a long line must not seem short.
    spoken_of_line = len(text[:cut].rpartition("\n")[2])
    return text[:cut], _SILENT * min(spoken_of_line, SHORT_LINE) + text[cut:]
