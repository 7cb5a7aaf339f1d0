"""Following a reader through a whole recording, half a minute at a time, so that time grows only with its length."""

from collections import deque
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from voiceclust.corpus.books.chain import Chain
from voiceclust.corpus.books.phrases import Phrase
from voiceclust.corpus.books.search import Match, PhoneModel, search, without_chance_matches

_BLOCK_STEPS = 2400
_PHRASES_AHEAD = 2
# A second of reading passes about 30 nodes. A block is sought from so far behind the reader to so far ahead.
_BEHIND, _AHEAD = 800, 3200
_WINDOW = 60_000  # A reader who is lost is sought among so many nodes at a time.
_MOST_LOST_PHRASES = 1000  # So many are kept, to be tried again once the reader is found.
_FEWEST_STEPS_TO_SEEK, _LAST_PHRASES = 200, 20


class _Block(NamedTuple):
    phrases: list[Phrase]
    ahead: list[Phrase]  # These begin the next block. They show where the words of this one end.


class Follower:
    """It remembers its place in one text, as the next recording most likely goes on from there."""

    def __init__(self, chain: Chain, model: PhoneModel):
        self._chain, self._model, self._node = chain, model, 0

    def matches(self, phrases: Iterable[Phrase]) -> Iterator[Match]:
        """The matches of one recording's phrases, in order."""
        lost: deque[Phrase] = deque(maxlen=_MOST_LOST_PHRASES)  # those since the last match
        lost_blocks = 0
        for block in _blocks(phrases):
            found = self._search(block, self._node - _BEHIND, self._node + _AHEAD)
            # To seek takes long, so where nothing is found it is done ever less often.
            if not found and (lost_blocks + 1).bit_count() == 1:
                found = self._seek(block, len(self._chain))
            lost_blocks = 0 if found else lost_blocks + 1
            yield from self._placed(block, found, lost)
        # What is lost at the end may follow a skip. More often it is an announcement, so it is not sought far.
        if sum(len(phrase.observed) for phrase in lost) >= _FEWEST_STEPS_TO_SEEK:
            latest = _Block(list(lost)[-_LAST_PHRASES:], [])
            earlier = deque(list(lost)[:-_LAST_PHRASES])
            yield from self._placed(latest, self._seek(latest, _WINDOW // 2), earlier)

    def _placed(self, block: _Block, found: list[Match], lost: deque[Phrase]) -> list[Match]:
        """Move on past a block's matches. Returns them, after those of any `lost` phrases that lead up to them."""
        if not found:
            lost.extend(block.phrases)
            return []
        lost.extend(phrase for phrase in block.phrases if phrase.start < found[0].phrase.start)
        if found[0].first != self._node:
            for earlier in reversed(list(_blocks(lost))):
                earlier = earlier._replace(ahead=earlier.ahead or [found[0].phrase])
                if not (more := self._search(earlier, found[0].first - _AHEAD, found[0].last + _BEHIND)):
                    break
                found = more + found
        self._node = found[-1].last
        lost.clear()
        lost.extend(phrase for phrase in block.phrases if phrase.start > found[-1].phrase.start)
        return found

    def _seek(self, block: _Block, reach: int) -> list[Match]:
        """Search within `reach` of the reader's last place, in the nearest parts first."""
        origin = self._node - _WINDOW // 4
        firsts = range(origin % _WINDOW - _WINDOW, len(self._chain), _WINDOW)
        nearest_first = sorted(firsts, key=lambda first: (abs(first - origin), -first))
        within = (first for first in nearest_first if abs(first - origin) < reach + _WINDOW // 2)
        return next(
            filter(None, (self._search(block, first, first + _WINDOW + _AHEAD) for first in within)), []
        )

    def _search(self, block: _Block, first: int, last: int) -> list[Match]:
        if not (nodes := range(max(first, 0), min(last, len(self._chain)))):
            return []
        found = search(block.phrases + block.ahead, self._chain, self._model, nodes, self._node)
        sure = without_chance_matches(found, self._node)
        return [match for match in sure if match.phrase.start <= block.phrases[-1].start]


def _blocks(phrases: Iterable[Phrase]) -> Iterator[_Block]:
    waiting: list[Phrase] = []
    for phrase in phrases:
        waiting.append(phrase)
        own, ahead = waiting[:-_PHRASES_AHEAD], waiting[-_PHRASES_AHEAD:]
        if sum(len(one.observed) for one in own) > _BLOCK_STEPS:
            yield _Block(own, ahead)
            waiting = list(ahead)
    if waiting:
        yield _Block(waiting, [])
