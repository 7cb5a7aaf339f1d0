"""Learning the speaker's phones from some minutes of a book, with no model to begin with.

The first model knows only what holds in any language: pauses are quiet, vowels loud, and sibilants hiss. Over some
minutes that pattern is enough to place most phrases in the text. They teach a model of each phone, which places more.
"""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from anyascii import anyascii

from voiceclust.corpus.books.chain import STATES_A_PHONE, Chain
from voiceclust.corpus.books.phrases import Phrase, is_quiet
from voiceclust.corpus.books.search import Match, PhoneModel, search
from voiceclust.hmm.gaussians import SharedCovariance
from voiceclust.hmm.observations import LEVEL, WIDTH
from voiceclust.speech.phoneset import PhoneSet
from voiceclust.trees.arrays import sum_by

_KINDS = _PAUSE, _SIBILANT, _VOWEL, _SONORANT, _OTHER = range(5)
_SPELLINGS = {_VOWEL: "[aeiouy]", _SIBILANT: "[td]?[sz]|ch", _SONORANT: "[mnlrwj]"}
_TILT = LEVEL + 1  # The first cepstrum is lowest where high frequencies are strongest.
_TRUST = 0.5  # The first model is a guess, so its scores count for less.
_FOLDS = 8
_PAUSES_A_PHONE = 0.05
# In the first rounds nearly every phrase must match, or the rough model would give up on most.
_ROUGH_ROUNDS, _MOST_ROUNDS = 2, 8
# The evidence for each step of sound reaches 0.07 to 0.3 with the right text, and stays near 0 with another.
_LEAST_EVIDENCE = 0.04
_LEAST_GAIN = 1.1  # Learning goes on while the evidence grows by this factor.


class Excerpt(NamedTuple):
    """Successive phrases of a recording, and the nodes among which their text should lie."""

    phrases: list[Phrase]
    chain: Chain
    nodes: range


def learn_phones(
    samples: Iterable[Sequence[Excerpt]], phones: Sequence[str], phoneset: PhoneSet
) -> PhoneModel | None:
    """A model from the first of the `samples` whose sound is found in its text. The first phone is the pause."""
    kinds = np.array([_PAUSE, *(_kind_of(phone, phoneset) for phone in phones[1:])])
    for sample in samples:
        if (excerpts := [one for one in sample if one.phrases]) and (
            model := _trained(_first_model(excerpts, kinds), excerpts)
        ):
            return model
    return None


def _kind_of(phone: str, phoneset: PhoneSet) -> int:
    """Its spelling in Latin letters tells enough, whether the phone is IPA, ARPAbet or a letter of any script."""
    if phoneset.is_vowel(phone):
        return _VOWEL
    latin = anyascii(phone).lower()
    return next((kind for kind, spelling in _SPELLINGS.items() if re.match(spelling, latin)), _OTHER)


def _first_model(excerpts: Sequence[Excerpt], kinds: np.ndarray) -> PhoneModel:
    """Each kind of phone gets the steps that suit it best, as many as its share of the text."""
    states = np.concatenate([one.chain.states[one.nodes.start : one.nodes.stop] for one in excerpts])
    counts = np.bincount(states // STATES_A_PHONE, minlength=len(kinds)) + 1.0
    shares = np.append(_PAUSES_A_PHONE, counts[1:] / counts[1:].sum())
    observed = np.vstack([phrase.observed for one in excerpts for phrase in one.phrases]).astype(float)
    kind_of_step = np.where(is_quiet(observed), _PAUSE, _OTHER)
    sizes = np.bincount(kinds, shares, len(_KINDS)) * np.count_nonzero(kind_of_step)
    tilts, levels = observed[:, _TILT], observed[:, LEVEL]
    for kind, unlikeness in (_SIBILANT, tilts), (_VOWEL, -levels), (_SONORANT, -levels):
        free = np.flatnonzero(kind_of_step == _OTHER)
        kind_of_step[free[np.argsort(unlikeness[free], kind="stable")[: int(sizes[kind])]]] = kind
    model = SharedCovariance.fit(sum_by(kind_of_step, observed, len(_KINDS)), observed.T @ observed)
    return PhoneModel(_TRUST * model.coefficients[kinds.repeat(STATES_A_PHONE)], shares / shares.sum())


def _trained(model: PhoneModel, excerpts: Sequence[Excerpt]) -> PhoneModel | None:
    """The model after some rounds, or None if they show that the sound does not say the text."""
    evidence = 0.0
    for number in range(_MOST_ROUNDS):
        is_rough = number < _ROUGH_ROUNDS
        found = [
            (one.chain, match)
            for one in excerpts
            for match in search(one.phrases, one.chain, model, one.nodes, 0, insist=is_rough)
        ]
        if len(found) < _FOLDS:
            return None
        before, (model, evidence) = evidence, _refitted(model, found)
        if not is_rough and _LEAST_EVIDENCE <= evidence < before * _LEAST_GAIN:
            break
    return model if evidence >= _LEAST_EVIDENCE else None


def _refitted(model: PhoneModel, found: Sequence[tuple[Chain, Match]]) -> tuple[PhoneModel, float]:
    """A model from the matches, and their evidence for each step.

    A model of little sound fits even a wrong text. So each match is judged by a model that has not heard it.
    """
    sums, products = np.zeros((_FOLDS, *model.coefficients.shape)), np.zeros((_FOLDS, WIDTH, WIDTH))
    for place, (chain, match) in enumerate(found):
        observed, states = match.phrase.observed, chain.states[match.first : match.last + 1]
        np.add.at(sums[place % _FOLDS], states, match.occupancies(chain, model).T @ observed)
        products[place % _FOLDS] += observed.T @ observed

    def fitted(folds: np.ndarray) -> PhoneModel:
        gaussians = SharedCovariance.fit(sums[folds].sum(axis=0), products[folds].sum(axis=0))
        return PhoneModel(gaussians.coefficients, model.shares)

    judges = [fitted(np.arange(_FOLDS) != fold) for fold in range(_FOLDS)]
    evidence = [match.judged_by(chain, judges[place % _FOLDS]) for place, (chain, match) in enumerate(found)]
    steps = [len(match.phrase.observed) for _, match in found]
    return fitted(np.arange(_FOLDS)), float(np.median(np.repeat(np.divide(evidence, steps), steps)))
