"""The work on the sound of long recordings: learn the speaker's phones, and find each recording's sentences."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, islice

import numpy as np

from voiceclust.corpus.books.book_text import UNREADABLE, BookText
from voiceclust.corpus.books.bootstrap import Excerpt, learn_phones
from voiceclust.corpus.books.chain import Chain
from voiceclust.corpus.books.following import Follower
from voiceclust.corpus.books.phrases import STEP, Phrase, Piece, observe_piece, phrases_in
from voiceclust.corpus.books.search import Match, PhoneModel
from voiceclust.corpus.books.sentences import Found, Reading, Recording, sentences_of
from voiceclust.executor import Executor
from voiceclust.speech.phoneset import PhoneSet
from voiceclust.trees.threads import serial_blas

_SAMPLE_STEPS = 480 / STEP
_PIECES_OF_AN_EXCERPT = 2
_NODES_A_STEP = 0.4  # This is the usual pace of reading.
# An excerpt's text is sought within so many nodes of its expected place: usually, with text to spare, and at last.
_NEAR, _FURTHER, _WIDEST = 10_000, 60_000, 500_000


def find_sentences(
    recordings: Sequence[Recording], others: Sequence[Recording], phoneset: PhoneSet, executor: Executor
) -> list[Found]:
    """The `others` are short recordings of the same speaker, which only help to learn the phones."""
    texts = list(dict.fromkeys(one.text for one in (*recordings, *others)))
    spoken = {phone for text in texts for word in text.phones for phone in word}
    phones = [phoneset.pause, UNREADABLE, *sorted(spoken - {phoneset.pause, UNREADABLE})]
    numbers = {phone: number for number, phone in enumerate(phones)}
    chains = {text: Chain.of(text, numbers) for text in texts}
    with serial_blas():
        model = learn_phones(_samples([*recordings, *others], chains, executor), phones, phoneset)
        if model is None:
            return [Found([], []) for _ in recordings]
        followers = {text: Follower(chain, model) for text, chain in chains.items()}
        # The workers analyse ahead, while this process follows the reader.
        pieces = [piece for one in recordings for piece in one.pieces]
        observed = executor.map(observe_piece, pieces, label="finding sentences")
        found = [
            _found_in(one, islice(observed, len(one.pieces)), followers[one.text], chains[one.text], model)
            for one in recordings
        ]
        next(observed, None)  # This lets the workers and the progress bar go.
    return found


def _found_in(
    recording: Recording, observed: Iterable[np.ndarray], follower: Follower, chain: Chain, model: PhoneModel
) -> Found:
    sounds = []

    def phrases() -> Iterator[Phrase]:
        for phrase in phrases_in(observed, recording.pieces[0].first):
            sounds.append((phrase.start, phrase.end))
            yield phrase

    readings = [_reading_of(match, recording.text, chain, model) for match in follower.matches(phrases())]
    return Found(sentences_of(readings, np.array(sounds).reshape(-1, 2), recording.text), sounds)


def _reading_of(match: Match, text: BookText, chain: Chain, model: PhoneModel) -> Reading:
    def place_near(node: int) -> tuple[int, bool]:
        """A phrase may begin or end with so little of its pause that the search is one node out."""
        pauses = [place for place in chain.places[max(node - 1, 0) : node + 2].tolist() if place % 2 == 0]
        return (pauses[0] if pauses else int(chain.places[node])) // 2, bool(pauses)

    (first, opens_word), (last, closes_word) = place_near(match.first), place_near(match.last)
    unread: tuple[int, ...] = ()
    if text.is_optional[first:last].any():
        places = chain.places[match.first : match.last + 1]
        steps = np.bincount(places - places[0], match.occupancies(chain, model).sum(axis=0))
        words = (word for word in range(first, last) if text.is_optional[word] and 2 * word + 1 >= places[0])
        # A number that cannot be read is only a mark here, whatever sound fell on it.
        unread = tuple(
            word for word in words if not text.has_phones(word) or steps[2 * word + 1 - places[0]] < 1
        )
    phrase = match.phrase
    return Reading(phrase.start, phrase.end, first, last, unread, opens_word, closes_word)


def _samples(
    recordings: Sequence[Recording], chains: dict[BookText, Chain], executor: Executor
) -> Iterator[list[Excerpt]]:
    """Some minutes from all over the book, each with the text that should hold it.

    In case that is not found, other minutes follow, and then the first ones again with far more text.
    """
    # For each piece: its recording's number, its own, and the steps that come before it in reading that text.
    places, steps_in = [], dict.fromkeys(chains, 0)
    for number, one in enumerate(recordings):
        before = steps_in[one.text] - one.pieces[0].first
        firsts = range(0, len(one.pieces), _PIECES_OF_AN_EXCERPT)
        places += [(number, first, before + one.pieces[first].first) for first in firsts]
        steps_in[one.text] += one.steps
    places = [places[place] for place in np.random.default_rng(0).permutation(len(places))]
    pieces = [recordings[number].pieces[first : first + _PIECES_OF_AN_EXCERPT] for number, first, _ in places]

    def sample(start: int) -> dict[int, list[Phrase]]:
        """The phrases of enough excerpts, from this one on."""
        sizes = accumulate(own[-1].last - own[0].first for own in pieces[start:])
        end = start + 1 + sum(size < _SAMPLE_STEPS for size in sizes)
        return dict(enumerate(executor.map(_phrases_of, pieces[start:end], label="sample"), start))

    def nodes(place: int, margin: int) -> range:
        number, _, before = places[place]
        text, steps = recordings[number].text, pieces[place][-1].last - pieces[place][0].first
        length = len(chains[text])
        first, last = (step * length // steps_in[text] for step in (before, before + steps))
        # The more text there is to spare, the less its length tells where the reading lies.
        margin += length // 50 + int(np.clip(length - _NODES_A_STEP * steps_in[text], 0, _FURTHER))
        return range(max(first - margin, 0), min(last + margin, length))

    def excerpts(phrases: dict[int, list[Phrase]], margin: int) -> list[Excerpt]:
        return [
            Excerpt(own, chains[recordings[places[place][0]].text], nodes(place, margin))
            for place, own in phrases.items()
        ]

    yield excerpts(first_sample := sample(0), _NEAR)
    yield excerpts(sample(len(first_sample)), _NEAR)
    if any(nodes(place, _WIDEST) != nodes(place, _NEAR) for place in first_sample):
        yield excerpts(first_sample, _WIDEST)


def _phrases_of(pieces: Sequence[Piece]) -> list[Phrase]:
    return list(phrases_in(map(observe_piece, pieces), pieces[0].first))
