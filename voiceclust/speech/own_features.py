"""The user's own features, from tiers, tones, label fields or Python, as columns."""

from collections.abc import Sequence

import numpy as np

from voiceclust.errors import VoiceclustError
from voiceclust.speech.utterance import Utterance
from voiceclust.trees.table import Column, Field

TONE = "tone"


def own_names(utterances: Sequence[Utterance]) -> list[str]:
    """The own features that any of the utterances has, in the order that they first appear."""
    return list(dict.fromkeys(name for utterance in utterances for name in utterance.own))


def varies_within(utterances: Sequence[Utterance], name: str) -> bool:
    """Whether the feature changes inside some utterance, as a tone does and a speaking style does not."""
    return any(len(set(utterance.own.get(name, ()))) > 1 for utterance in utterances)


def as_text(value: object) -> str:
    """A value among named ones. 3 and 3.0 are the same."""
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)


def own_column(utterances: Sequence[Utterance], name: str, trained: Field | None = None) -> Column:
    """An own feature of every phone, unknown where an utterance lacks it.

    It holds numbers if all its values are numbers, unless a model's `trained` field says which it holds.
    """
    values: list = []
    for utterance in utterances:
        own = utterance.own.get(name, [None] * len(utterance.phones))
        if len(own) != len(utterance.phones):
            cause = f"has {len(utterance.phones)} phones, but {len(own)} values of {name!r}"
            raise VoiceclustError(cause, utterance.path)
        values.extend(own)
    known = {value for value in set(values) if value is not None and value == value}  # NaN is unknown too
    has_text = any(isinstance(value, str) for value in known)
    if has_text if trained is None else trained.values is not None:
        texts = {value: as_text(value) for value in known}
        return Column.categorical(name, [texts.get(value) for value in values])
    try:
        return Column.numeric(name, np.array(values, np.float32))
    except (TypeError, ValueError) as error:
        raise VoiceclustError(f"the feature {name!r} must hold numbers: {error}") from None
