"""Each phone's mean and standard deviation, which turn z-scores into seconds."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from voiceclust.speech.phoneset import PhoneSet

LARGEST_Z, SHORTEST = 3.0, 0.010  # Festival clamps z-scores and seconds to these.
_TYPICAL_PAUSE = (0.2, 0.1)  # A corpus without pauses gets this mean and deviation.
# A rare phone's statistics start from what its distinctive features suggest, as if from so many examples.
_PRIOR_FOR_MEAN, _PRIOR_FOR_VARIANCE = 2, 5
_HALF_TRUSTED = 10  # A phone with so many examples has half weight in the regression on distinctive features.


@dataclass(frozen=True, eq=False, repr=False)
class PhoneLengths:
    """Each phone's number of training examples, and their mean and deviation in seconds."""

    phones: tuple[str, ...]
    counts: np.ndarray
    means: np.ndarray
    deviations: np.ndarray

    def __repr__(self) -> str:
        return f"<PhoneLengths: counts, means and deviations of {len(self.phones):,} phones>"

    @classmethod
    def measure(
        cls, phones: Sequence[str], codes: np.ndarray, seconds: np.ndarray, phoneset: PhoneSet
    ) -> "PhoneLengths":
        """The examples must be all pauses or all speech. A phone without any is guessed from its features."""
        counts = np.bincount(codes, minlength=len(phones))
        centre, spread = (seconds.mean(), seconds.std()) if len(seconds) else _TYPICAL_PAUSE
        sums = np.bincount(codes, seconds, len(phones))
        ratios = np.where(counts, sums / np.maximum(counts, 1) / centre, 1)
        prior = centre * np.exp(_from_features(phones, np.log(ratios), counts, phoneset))
        means = (sums + _PRIOR_FOR_MEAN * prior) / (counts + _PRIOR_FOR_MEAN)
        squares = np.bincount(codes, (seconds - means[codes]) ** 2, len(phones))
        expected = (means * spread / centre) ** 2
        deviations = np.sqrt((squares + _PRIOR_FOR_VARIANCE * expected) / (counts + _PRIOR_FOR_VARIANCE))
        return cls(tuple(phones), counts, means, np.maximum(deviations, 1e-4))

    def covering(self, phones: Sequence[str], phoneset: PhoneSet) -> "PhoneLengths":
        """The entries of `phones`. Any that are not listed are guessed from their distinctive features."""
        new = [phone for phone in phones if phone not in self.phones]
        every, counts = [*self.phones, *new], np.append(self.counts, np.zeros(len(new), int))
        places = [every.index(phone) for phone in phones]
        if not new:
            return PhoneLengths(tuple(phones), counts[places], self.means[places], self.deviations[places])
        spoken = counts * [phone not in phoneset.silences for phone in every]

        def extended(listed: np.ndarray) -> np.ndarray:
            logs = np.log(np.append(listed, np.ones(len(new))))
            centre = np.average(logs, weights=spoken)
            guessed = np.exp(centre + _from_features(every, logs - centre, spoken, phoneset))
            return np.append(listed, guessed[len(listed) :])[places]

        return PhoneLengths(tuple(phones), counts[places], extended(self.means), extended(self.deviations))

    def z_scores(self, codes: np.ndarray, seconds: np.ndarray) -> np.ndarray:
        return (seconds - self.means[codes]) / self.deviations[codes]

    def seconds(self, codes: np.ndarray, z_scores: np.ndarray, rate: float = 1) -> np.ndarray:
        return np.maximum((self.means[codes] + z_scores * self.deviations[codes]) / rate, SHORTEST)

    def weights(self, codes: np.ndarray) -> np.ndarray:
        """With these, the squared error of z-scores is in proportion to that of seconds. Their mean is 1."""
        variances = self.deviations[codes] ** 2
        return variances / variances.mean()


def _from_features(
    phones: Sequence[str], targets: np.ndarray, counts: np.ndarray, phoneset: PhoneSet
) -> np.ndarray:
    """Ridge regression of the phones' targets on their distinctive features. A phone without any gets 0."""
    described = np.array([phoneset.describes(phone) for phone in phones])
    columns = [described]
    for feature in phoneset.features:
        values = np.array([phoneset.value(phone, feature) for phone in phones])
        columns.extend(described & (values == value) for value in np.unique(values))
    design = np.array(columns, float)
    weighted = design * (counts / (counts + _HALF_TRUSTED))
    return np.linalg.solve(weighted @ design.T + np.eye(len(design)), weighted @ targets) @ design
