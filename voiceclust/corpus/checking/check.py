"""What is wrong with a corpus, before a build."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

import numpy as np

from voiceclust.corpus.checking.misalignment import Fit, fit_labels
from voiceclust.corpus.faults import Fault
from voiceclust.corpus.reading import Corpus, as_corpus, counted, read_corpus
from voiceclust.executor import Executor
from voiceclust.formats.files import StrPath
from voiceclust.speech.phoneset import UNALIGNED

RARE = 5  # a phone with fewer examples
SUSPECT = 4.0  # an utterance this many deviations above the usual misfit
_PER_UTTERANCE = 3  # suspect units, so that one bad file does not fill the list
_OVERRUN, _UNLABELLED_SPEECH = 0.05, 0.3  # seconds


@dataclass(frozen=True)
class SuspectUtterance:
    """`score` is in deviations above the usual misfit. Adding `shift` seconds to the times fits better."""

    utterance: str
    file: Path
    score: float
    shift: float


@dataclass(frozen=True)
class SuspectUnit:
    utterance: str
    file: Path
    phone: str
    start: float
    end: float
    score: float
    sounds_like: str
    usual_duration: float


@dataclass(frozen=True)
class Diphones:
    """Pairs of neighbouring phones. `missing` has the absent ones, those of the commonest phones first."""

    seen: int
    possible: int
    seen_once: int
    coverage: float  # the share of a new sentence's pairs that the corpus should have, by Good and Turing
    missing: list[tuple[str, str]]


@dataclass(frozen=True, eq=False)
class Findings:
    """`errors` stop a build and `warnings` do not. `utterances` and `units` are ranked, worst first."""

    corpus: Corpus
    seconds: float
    errors: list[Fault]
    warnings: list[Fault]
    phones: Counter[str]
    diphones: Diphones
    utterances: list[SuspectUtterance]
    units: list[SuspectUnit]


def check(
    corpus: Corpus | StrPath,
    *,
    only: StrPath | Iterable[str] | None = None,
    top: int = 20,
    executor: Executor | None = None,
) -> Findings:
    """Examine labels and recordings. Every utterance that has both is ranked, and the `top` worst units."""
    executor = executor or Executor()
    if isinstance(corpus, Corpus):
        corpus = as_corpus(corpus, only, executor)
    else:
        corpus = read_corpus(corpus, only=only, executor=executor, strict=False)
    lengths, errors = corpus.quick_checks()
    heard = [one for one in corpus.utterances if one.timed and one.name in lengths]
    fits, in_sound = fit_labels(replace(corpus, utterances=heard), executor=executor)
    errors += [fault for fault in in_sound if fault.kind == "unreadable audio"]
    phones = Counter(
        phone
        for one in corpus.utterances
        for phone, is_usable in zip(one.phones.labels, one.usable.tolist(), strict=True)
        if is_usable
    )
    ranked, stopped = _ranked_utterances(fits), {fault.utterance for fault in errors}
    warnings = [
        *(Fault.at("no labels", "has no labels", path, path.stem) for path in corpus.unlabelled),
        *(
            Fault.at("not aligned", "is a transcript with no alignment", p, p.stem)
            for p in corpus.transcripts
        ),
        *(fault for fault in in_sound if fault.kind != "unreadable audio"),
        *_length_faults([fit for fit in fits if fit.utterance.name not in stopped], lengths),
        *_fit_faults(ranked),
        *_rate_faults(corpus, lengths),
        *_phone_faults(corpus, phones),
    ]
    seconds = sum(length for length, _ in lengths.values())
    diphones = _diphones(corpus, phones)
    return Findings(
        corpus, seconds, errors, warnings, phones, diphones, ranked, _ranked_units(corpus, fits, top)
    )


def _deviations(values: np.ndarray, least_spread: float) -> np.ndarray:
    """Distances from the median, in a spread that outliers do not widen."""
    offsets = values - np.median(values)
    return offsets / max(1.4826 * np.median(np.abs(offsets)), least_spread)


def _ranked_utterances(fits: Sequence[Fit]) -> list[SuspectUtterance]:
    if not fits:
        return []
    scores = _deviations(np.array([fit.misfit for fit in fits]), 0.2).tolist()
    suspects = [
        SuspectUtterance(fit.utterance.name, fit.utterance.path, round(score, 2), round(fit.shift, 3))
        for fit, score in zip(fits, scores, strict=True)
    ]
    return sorted(suspects, key=lambda suspect: -suspect.score)


def _ranked_units(corpus: Corpus, fits: Sequence[Fit], top: int) -> list[SuspectUnit]:
    """A unit is suspect if it sounds less like its phone than others do, or lasts an unusual time."""
    if not fits:
        return []
    phones = [fit.utterance.phones for fit in fits]
    names, codes = np.unique([label for tier in phones for label in tier.labels], return_inverse=True)
    durations = np.concatenate([tier.ends - tier.starts for tier in phones])
    misfits = np.concatenate([fit.misfits for fit in fits])
    is_judged = np.concatenate([fit.utterance.usable for fit in fits])
    scores, usual = np.full(len(codes), -np.inf), np.zeros(len(names))
    for code, name in enumerate(names):
        if len(own := np.flatnonzero((codes == code) & is_judged)):
            usual[code] = np.median(durations[own])
            # A longer stretch of the wrong sound is better evidence, and does more harm.
            scores[own] = _deviations(misfits[own], 1.0) * np.sqrt(durations[own].clip(max=0.2) / 0.08)
            if name not in corpus.phoneset.silences:
                scores[own] += (np.abs(_deviations(np.log(durations[own]), 0.3)) - 2).clip(0)
    firsts = np.cumsum([0, *map(len, phones)])
    units: list[SuspectUnit] = []
    listed: Counter[int] = Counter()
    for place in np.argsort(-scores, kind="stable"):
        if len(units) == top or scores[place] <= 0:
            break
        number = int(np.searchsorted(firsts, place, "right")) - 1
        listed[number] += 1
        if listed[number] <= _PER_UTTERANCE:
            fit, tier, within = fits[number], phones[number], place - firsts[number]
            units.append(
                SuspectUnit(
                    fit.utterance.name,
                    fit.utterance.path,
                    tier.labels[within],
                    float(tier.starts[within]),
                    float(tier.ends[within]),
                    round(float(scores[place]), 2),
                    fit.sounds_like[within],
                    round(float(usual[codes[place]]), 4),
                )
            )
    return units


def _length_faults(fits: Sequence[Fit], lengths: dict[str, tuple[float, int]]) -> Iterable[Fault]:
    for fit in fits:
        one = fit.utterance
        end, seconds = one.phones.ends[-1], lengths[one.name][0]
        both = f"the labels end at {end:.2f} s and the recording at {seconds:.2f} s"
        if end > seconds + _OVERRUN:
            yield Fault.at("labels run past the audio", both, one.path, one.name)
        elif fit.unlabelled_speech > _UNLABELLED_SPEECH:
            cause = f"{fit.unlabelled_speech:.2f} s of speech lie outside the labels; {both}"
            yield Fault.at("labels shorter than audio", cause, one.path, one.name)


def _fit_faults(ranked: Sequence[SuspectUtterance]) -> Iterable[Fault]:
    for one in ranked:
        if one.shift:
            direction = "later" if one.shift > 0 else "earlier"
            cause = f"the labels of {one.utterance!r} fit better {abs(one.shift) * 1000:.0f} ms {direction}"
            yield Fault.at("shifted labels", cause, one.file, one.utterance)
        elif one.score >= SUSPECT:
            cause = f"the labels of {one.utterance!r} fit badly (score {one.score:.1f}); is it the right recording?"
            yield Fault.at("labels do not fit", cause, one.file, one.utterance)


def _rate_faults(corpus: Corpus, lengths: dict[str, tuple[float, int]]) -> Iterable[Fault]:
    """Higher rates lose nothing when they are resampled; a lower one is heard as a duller unit."""
    rates = Counter(rate for _, rate in lengths.values())
    for usual, _ in rates.most_common(1):
        for name, (_, rate) in lengths.items():
            if rate < usual:
                cause = f"is sampled at {rate:,} Hz, and most recordings at {usual:,}"
                yield Fault.at("low rate", cause, corpus.audio[name], name)


def _phone_faults(corpus: Corpus, phones: Counter[str]) -> Iterable[Fault]:
    phoneset = corpus.phoneset
    first_in = {phone: one for one in reversed(corpus.utterances) for phone in one.phones.labels}
    if not phoneset.phones and phones:
        cause = "no known phone set describes the labels, so classes will be learned; --phoneset names one"
        yield Fault("unknown phone set", cause)
    for phone, count in sorted(phones.items(), key=lambda item: item[::-1]):
        one = first_in[phone]
        where = (
            f"{counted(count, 'example')}, first at {one.phones.starts[one.phones.labels.index(phone)]:.2f} s"
        )
        if phoneset.phones and not phoneset.describes(phone):
            cause = f"{phone!r} is not in the phone set {phoneset.name} ({where})"
            yield Fault.at("unknown phone", cause, one.path, one.name)
        elif count < RARE and phone not in phoneset.silences:
            yield Fault.at("rare phone", f"{phone!r} has only {where}", one.path, one.name)


def _diphones(corpus: Corpus, phones: Counter[str]) -> Diphones:
    pairs: Counter[tuple[str, str]] = Counter()
    for one in corpus.utterances:
        pairs.update(pairwise(one.phones.labels))
    silences = corpus.phoneset.silences
    common = [phone for phone, _ in phones.most_common(500) if phone != UNALIGNED]
    possible = [(a, b) for a in common for b in common if not (a in silences and b in silences)]
    counts = [pairs[pair] for pair in possible if pair in pairs]
    missing = sorted((p for p in possible if p not in pairs), key=lambda p: -phones[p[0]] * phones[p[1]])
    coverage = 1 - counts.count(1) / sum(counts) if counts else 0.0
    return Diphones(len(counts), len(possible), counts.count(1), round(coverage, 4), missing)
