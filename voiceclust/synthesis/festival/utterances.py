"""An utterance that Festival made from text, described as the voice's own corpus was."""

from dataclasses import replace

from voiceclust.formats.alignment import Alignment, Tier
from voiceclust.speech.context import IN_SYLLABLE, IN_WORD
from voiceclust.speech.festival_questions import festival_names
from voiceclust.speech.utterance import Utterance, UtteranceBuilder
from voiceclust.units.voice import Voice

# A voice has only the features that vary in its corpus. These vary only where Festival made the labels.
_ONLY_FROM_FESTIVAL = {f"{IN_SYLLABLE}accented", f"{IN_WORD}pos"}
_ONLY_WITH_WORDS = f"{IN_WORD}pos_in_phrase"


def as_in_corpus(voice: Voice, alignment: Alignment) -> Utterance:
    """Festival's phones under the voice's names, in syllables and phrases of the kind that its trees learned on."""
    phones = {type_.phone for type_ in voice.types}
    ours = {
        theirs: phone for phone, names in festival_names(voice.phoneset, phones).items() for theirs in names
    }
    tier = replace(alignment.phones, labels=[ours.get(label, label) for label in alignment.phones.labels])
    features, builder = {field.name for field in voice.tree.fields}, UtteranceBuilder(voice.phoneset)
    utterance = builder(replace(alignment, phones=tier))
    structure = alignment.structure
    if structure is None or features & _ONLY_FROM_FESTIVAL:
        return utterance

    # The corpus gave phones, and perhaps stress and words, from which we derived the rest. So we do again.
    stresses = [
        structure.syllables["stress"][syllable] if syllable >= 0 and voice.phoneset.is_vowel(phone) else None
        for phone, syllable in zip(utterance.phones.labels, structure.syllable_of_phone.tolist(), strict=True)
    ]
    untimed = Tier.untimed(utterance.phones.labels)
    words = structure.word_tier(untimed) if _ONLY_WITH_WORDS in features else None
    return builder.again(replace(utterance, phones=untimed, timed=False, stresses=stresses, words=words))
