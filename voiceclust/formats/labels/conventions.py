"""What labels mean in any format: states, contexts, places in the word, and words that are only phones."""

import re
from collections.abc import Iterable
from dataclasses import replace

from voiceclust.formats.alignment import Alignment
from voiceclust.formats.labels.hts_labels import with_contexts, with_merged_states

_WORD_PLACE = re.compile(r"(.+)_([BIES])")  # Kaldi's: begins, is inside, ends, or is a single phone
_INSIDE_WORD = "IE"


def with_conventions(alignment: Alignment) -> Alignment:
    """The alignment with a plain name for each phone, and with what else its labels held set apart."""
    if alignment.structure is not None:  # the file has said it all
        return alignment
    alignment = _without_repeating_words(alignment)
    # Most files use none of the conventions, and one look at all their labels shows it.
    spelt = "".join(alignment.phones.labels)
    if "[" in spelt:
        alignment = with_merged_states(alignment)
    if "+" in spelt:
        alignment = _without_repeating_words(with_contexts(alignment))
    if "_" in spelt:
        alignment = _without_repeating_words(without_word_places(alignment))
    return alignment


def word_places(labels: Iterable[str]) -> dict[str, re.Match[str]]:
    """The labels that end in a place in the word. A few such are something else, as X-SAMPA's tone _B is."""
    distinct = set(labels)
    placed = {label: match for label in distinct if (match := _WORD_PLACE.fullmatch(label))}
    is_a_tone = all(match[2] == "B" for match in placed.values())
    return placed if 2 * len(placed) >= len(distinct) and not is_a_tone else {}


def without_word_places(alignment: Alignment) -> Alignment:
    """Take _B, _I, _E and _S off the phones. They give the words, unless the file has some."""
    tier, words = alignment.phones, alignment.words
    if not (placed := word_places(tier.labels)):
        return alignment
    if not words:
        inside = {label for label, match in placed.items() if match[2] in _INSIDE_WORD}
        firsts = [place for place, label in enumerate(tier.labels) if place == 0 or label not in inside]
        words = tier.runs(firsts, ["0"] * len(firsts))
    names = [placed[label][1] if label in placed else label for label in tier.labels]
    return replace(alignment, phones=replace(tier, labels=names), words=words)


def _without_repeating_words(alignment: Alignment) -> Alignment:
    """A recogniser whose dictionary is its phones writes each phone again as a word."""
    phones, words = alignment.phones, alignment.words
    if words is None or 2 * len(words) <= len(phones):
        return alignment
    spoken = {row for row in words.rows() if row[0]}
    return replace(alignment, words=None) if 2 * len(spoken & set(phones.rows())) > len(spoken) else alignment
