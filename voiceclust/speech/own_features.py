"""The user's own features, from tiers, tones, label fields or Python, over many utterances."""

from collections.abc import Sequence

import numpy as np

from voiceclust.errors import VoiceclustError
from voiceclust.speech.item_features import Named
from voiceclust.speech.utterance import Utterance

MOST_VALUES = 500  # a feature with more named values is a text, such as each syllable's spelling


def own_names(utterances: Sequence[Utterance]) -> list[str]:
    """The own features that any of the utterances has, in the order that they first appear."""
    return list(dict.fromkeys(name for utterance in utterances for name in utterance.own))


def varies_within(utterances: Sequence[Utterance], name: str) -> bool:
    """Whether the feature changes inside some utterance, as a tone does and a speaking style does not."""
    return any(len(set(utterance.own.get(name, ()))) > 1 for utterance in utterances)


def is_sparse(utterances: Sequence[Utterance], name: str) -> bool:
    """Whether the feature has too many named values for a tree to learn from."""
    values = set().union(*(utterance.own.get(name, ()) for utterance in utterances))
    return sum(isinstance(value, str) for value in values) > MOST_VALUES


def as_text(value: object) -> str | None:
    """A value among named ones; 3 and 3.0 are the same. None and NaN are unknown."""
    if value is None or value != value:
        return None
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)


def own_values(utterances: Sequence[Utterance], name: str) -> list:
    """An own feature's value for every phone, None where an utterance lacks it."""
    values: list = []
    for utterance in utterances:
        size = len(utterance.phones)
        own = utterance.own[name] if name in utterance.own else [None] * size
        if len(own) != size:
            raise VoiceclustError(f"has {size} phones, but {len(own)} values of {name!r}", utterance.path)
        values.extend(own)
    return values


def own_feature(
    utterances: Sequence[Utterance], name: str, is_named: bool | None = None
) -> Named | np.ndarray:
    """An own feature of every phone. Unless `is_named` says, it holds numbers if none of its values is text."""
    distinct, codes = Named.of(own_values(utterances, name))
    if is_named is None:
        is_named = any(isinstance(value, str) for value in distinct)
    if is_named:
        return Named(list(map(as_text, distinct)), codes)
    try:
        numbers = np.array(distinct, np.float64)
    except (TypeError, ValueError) as error:
        raise VoiceclustError(f"the feature {name!r} must hold numbers: {error}") from None
    # Half the memory, where nothing is lost: a date such as 20240105 needs the wider type.
    narrow = numbers.astype(np.float32)
    return (narrow if np.array_equal(narrow, numbers, equal_nan=True) else numbers)[codes]
