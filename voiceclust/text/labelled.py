"""Reading text with a voice whose corpus came with labels."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import chain, pairwise

import numpy as np

from voiceclust.errors import VoiceclustError
from voiceclust.formats.files import StrPath
from voiceclust.speech.phoneset import UNALIGNED, PhoneSet
from voiceclust.speech.phoneset.english import TIMIT
from voiceclust.speech.utterance import Utterance
from voiceclust.text import cmudict
from voiceclust.text.lexicon import Lexicon, key_of
from voiceclust.text.lexicon_reader import LexiconReader
from voiceclust.text.lts.training import open_lexicon
from voiceclust.text.tokens import tokenize
from voiceclust.text.words import Pronunciation

_ENOUGH = 0.9  # the share of labels that must be of one phone set
_WORDS_TO_TELL_ENGLISH = 100
_STRESS_MARKS = {"0": "", "1": "ˈ", "2": "ˌ"}
_REDUCED_VOWELS = {"AH0": "AX0", "ER0": "AXR0"}  # which CMUdict does not tell from the full ones
_CLOSURES = {"B": "BCL", "D": "DCL", "G": "GCL", "P": "PCL", "T": "TCL", "K": "KCL", "CH": "TCL", "JH": "DCL"}


def reader_for_labels(
    utterances: Sequence[Utterance], phoneset: PhoneSet, lexicon: StrPath | None
) -> LexiconReader | None:
    """The lexicon's words, then those of the alignments, then CMUdict's. None if there are none of these."""
    phones = Counter(chain.from_iterable(utterance.phones.labels for utterance in utterances))
    for silence in (*phoneset.silences, UNALIGNED):
        del phones[silence]
    spelling = _VoiceSpelling(phoneset, phones)
    words = _aligned_words(utterances, phoneset)
    if lexicon is not None:
        words |= _listed_words(lexicon, spelling)
    from_cmudict = None
    if _are_arpabet(phones) and cmudict.are_english(list(words)[:_WORDS_TO_TELL_ENGLISH]):
        from_cmudict = {label: spelling.of(label) for label in cmudict.LABELS}
    if not words and not from_cmudict:
        return None
    return LexiconReader.of(Lexicon.of(words), phoneset, from_cmudict=from_cmudict)


def _are_arpabet(phones: Counter[str]) -> bool:
    """In any of its forms. Its consonants are those of many alphabets, so there must be a vowel of it too."""
    known = [phone for phone in phones if TIMIT.read(phone)[0] in TIMIT.phones]
    has_vowel = any(TIMIT.is_vowel(TIMIT.read(phone)[0]) for phone in known)
    return has_vowel and sum(phones[phone] for phone in known) > _ENOUGH * phones.total()


class _VoiceSpelling:
    """A lexicon's labels as the voice's phone set reads them, where they differ in case or in marking stress."""

    def __init__(self, phoneset: PhoneSet, phones: Collection[str]):
        self.phoneset, self.phones = phoneset, phones

    def of(self, label: str) -> list[str]:
        if label in _REDUCED_VOWELS and self._is_heard(reduced := self._respelt(_REDUCED_VOWELS[label])):
            return [reduced]
        if label in _CLOSURES and self._is_heard(closure := self._respelt(_CLOSURES[label])):
            return [closure, self._respelt(label)]
        return [self._respelt(label)]

    def is_known(self, label: str) -> bool:
        return self._is_heard(label) or self.phoneset.describes(self.phoneset.read(label)[0])

    def _is_heard(self, label: str) -> bool:
        return self.phoneset.read(label)[0] in self.phones

    def _respelt(self, label: str) -> str:
        forms = [label]
        if len(label) > 1 and label[-1] in _STRESS_MARKS:
            forms += [_STRESS_MARKS[label[-1]] + label[:-1], label[:-1]]
        forms += [change(form) for change in (str.lower, str.upper) for form in forms]
        return next(chain(filter(self.is_known, forms), [label]))


def _listed_words(path: StrPath, spelling: _VoiceSpelling) -> dict[str, list[Pronunciation]]:
    lexicon = open_lexicon(path)[0]
    labels = Counter(lexicon.labels())
    own = {label: spelling.of(label) for label in labels}
    strange = Counter({label: labels[label] for label in labels if not spelling.is_known(own[label][-1])})
    if strange.total() > (1 - _ENOUGH) * labels.total():
        examples = " ".join(label for label, _ in strange.most_common(8))
        raise VoiceclustError(f"has other phones than the corpus's labels: {examples}", path)
    return {
        word: [tuple(chain.from_iterable(map(own.__getitem__, variant))) for variant in variants]
        for word, variants in lexicon
    }


def _aligned_words(utterances: Sequence[Utterance], phoneset: PhoneSet) -> dict[str, list[Pronunciation]]:
    """Each word as the speaker most often says it, and then the other ways. The commonest words come first."""
    said = Counter(chain.from_iterable(_spoken_words(utterance, phoneset) for utterance in utterances))
    variants: dict[str, list[Pronunciation]] = defaultdict(list)
    for (name, labels), _ in said.most_common():
        if not name.isalpha():
            tokens = (
                [] if name.startswith(("<", "[", "{")) else tokenize(name)
            )  # <unk> and [noise] are no words
            name = tokens[0].text if len(tokens) == 1 and not any(map(str.isdigit, name)) else ""
        if name and labels not in variants[key_of(name)]:
            variants[key_of(name)].append(labels)
    return dict(variants)


def _spoken_words(utterance: Utterance, phoneset: PhoneSet) -> Iterator[tuple[str, Pronunciation]]:
    structure = utterance.structure
    names = structure.words.get("name", [])
    spoken = np.flatnonzero(structure.syllable_of_phone >= 0)
    if not len(spoken) or set(names) <= {"0"}:
        return
    labels = _labels_with_stress(utterance, phoneset)
    labels = [labels[place] for place in spoken.tolist()]
    words = structure.word_of_phone[spoken]
    unfit = set(words[~utterance.usable[spoken]].tolist()) | {-1}
    for start, end in pairwise([0, *(np.flatnonzero(np.diff(words)) + 1).tolist(), len(words)]):
        if (word := int(words[start])) not in unfit:
            yield names[word].lower(), tuple(labels[start:end])


def _labels_with_stress(utterance: Utterance, phoneset: PhoneSet) -> list[str]:
    if utterance.stresses is not None and utterance.spellings is not None:
        return utterance.spellings
    # The file gave stress to syllables.
    stresses = utterance.structure.syllables.get("stress")
    labels = list(utterance.phones.labels)
    vowels = {label for label in set(labels) if phoneset.is_vowel(label)}
    digits = {stress: digit for digit, stress in reversed(list(phoneset.marks.items()))}
    for place, syllable in enumerate(utterance.structure.syllable_of_phone.tolist()):
        if stresses and syllable >= 0 and labels[place] in vowels:
            stress, vowel = stresses[syllable], labels[place]
            labels[place] = (
                vowel + digits[stress] if stress in digits else _STRESS_MARKS.get(stress, "") + vowel
            )
    return labels
