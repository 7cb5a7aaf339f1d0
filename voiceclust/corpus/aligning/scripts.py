"""What a transcript allows: its words in order, each in one of its pronunciations, with optional pauses."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from voiceclust.corpus.aligning.mismatches import Stretch
from voiceclust.errors import VoiceclustError
from voiceclust.hmm.ticks import STATES_A_PHONE
from voiceclust.signal.takes import Take
from voiceclust.speech.phoneset import PhoneSet
from voiceclust.text.words import Word

PAUSE = 0  # its number among the phones
MOST_PHONES = 2000  # every tick is scored against all of them
MOST_VARIANTS = 8  # of a word; the graph grows with the square of this


@dataclass(frozen=True, eq=False)
class Script:
    """A slot for each phone of each pronunciation, and one for a pause before, between and after the words.

    A word's pronunciations lie one after another. The arrays have an entry a slot.
    """

    labels: list[str]  # as the front end spells them
    phones: np.ndarray  # numbered over the corpus, without stress
    stresses: np.ndarray  # 0 for none, 1 for secondary and 2 for primary
    is_vowel: np.ndarray  # as far as the phone set knows
    variants: np.ndarray  # the pronunciation's number in its word
    lengths: list[list[int]]  # for each word, the phones in each of its pronunciations
    punctuated: list[bool]  # for each word, whether punctuation follows it

    @property
    def fewest_ticks(self) -> int:
        return STATES_A_PHONE * sum(map(min, self.lengths))


class Job(NamedTuple):
    """A recording to align."""

    take: Take
    seconds: float
    script: Script


class SlotTimes(NamedTuple):
    """What aligning one recording gave."""

    slots: list[int]  # of its script, those that were spoken
    ends: list[int]  # the tick at which each ends
    wrong: list[Stretch]  # where the sound is not what the script says


def write_scripts(transcripts: Sequence[Sequence[Word]], phoneset: PhoneSet) -> tuple[list[Script], int]:
    """A script for each transcript, all of whose words have a pronunciation; and the number of phones."""
    labels = {
        label for words in transcripts for word in words for one in word.pronunciations for label in one
    }
    read = {label: phoneset.read(label) for label in labels | {phoneset.pause}}
    names = [phoneset.pause, *sorted({phone for phone, _ in read.values()} - {phoneset.pause})]
    if len(names) > MOST_PHONES:
        raise VoiceclustError(
            f"the transcripts have {len(names):,} different phones or letters, and the aligner takes at most "
            f"{MOST_PHONES:,}; give a --language or a --lexicon that spells words with fewer"
        )
    number_of_name = {name: number for number, name in enumerate(names)}
    phone_of = {label: number_of_name[phone] for label, (phone, _) in read.items()}
    stress_of = {label: {"1": 2, "2": 1}.get(stress or "", 0) for label, (_, stress) in read.items()}
    vowels = {label for label, (phone, _) in read.items() if phoneset.is_vowel(phone)}

    def script(words: Sequence[Word]) -> Script:
        slots, variants, lengths = [phoneset.pause], [0], []
        for word in words:
            pronunciations = word.pronunciations[:MOST_VARIANTS]
            for variant, pronunciation in enumerate(pronunciations):
                slots += pronunciation
                variants += [variant] * len(pronunciation)
            slots.append(phoneset.pause)
            variants.append(0)
            lengths.append([len(pronunciation) for pronunciation in pronunciations])
        return Script(
            labels=slots,
            phones=np.array([phone_of[label] for label in slots], np.int32),
            stresses=np.array([stress_of[label] for label in slots], np.int8),
            is_vowel=np.array([label in vowels for label in slots]),
            variants=np.array(variants, np.int8),
            lengths=lengths,
            punctuated=[bool(word.punctuation) for word in words],
        )

    return [script(words) for words in transcripts], len(names)
