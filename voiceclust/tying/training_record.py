"""What an .htsvoice says of its corpus. It lies after the last block, where only voiceclust looks."""

import re
from collections import Counter
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

from voiceclust.corpus.corpus import Corpus
from voiceclust.formats.files import StrPath
from voiceclust.formats.hts_trees import asked_questions
from voiceclust.formats.htsvoice import HtsVoice
from voiceclust.formats.model_file import ModelFile, model_bytes
from voiceclust.signal.survey import Survey
from voiceclust.speech.phoneset import PhoneSet
from voiceclust.speech.phoneset.choice import choose_phoneset
from voiceclust.tying.labels import own_features_of

if TYPE_CHECKING:
    from voiceclust.text.front_end import FrontEnd

_KIND = "tied"
_CENTRE_PHONE = re.compile(r"\*-([^*?]+)\+\*")


@dataclass(frozen=True, eq=False, repr=False)
class TrainingRecord:
    """For a voice that holds no record, such as one made by HTS, only the phones are known."""

    phoneset: PhoneSet
    phones: list[str]  # Training had examples of these.
    had_syllables: bool = False  # Festival's utterances give syllables, but most label files do not.
    had_words: bool = True
    front_end: "FrontEnd | None" = None
    own_features: list[str] = field(default_factory=list)  # These are the last fields of its labels.
    sound_digests: list[str] = field(default_factory=list)  # See `trained_on`.
    sound_options: dict[str, Any] = field(default_factory=dict)  # These are the survey's `SoundOptions`.

    @classmethod
    def of(cls, corpus: Corpus, survey: Survey) -> "TrainingRecord":
        return cls(
            phoneset=corpus.phoneset,
            phones=sorted(set().union(*(one.phones.labels for one in corpus.utterances))),
            had_syllables=all(one.stresses is None for one in corpus.utterances),
            had_words=any("words" in one.annotations for one in corpus.utterances),
            front_end=corpus.front_end,
            own_features=own_features_of(corpus),
            sound_digests=sorted({clip.sound_digest for clip in survey.clips}),
            sound_options=asdict(survey.options),
        )

    def appendix(self) -> bytes:
        """The record as bytes, for `HtsVoice.appendix`."""
        front_end, arrays = self.front_end.saved() if self.front_end else (None, {})
        header = {**vars(self), "phoneset": self.phoneset.to_header(), "front_end": front_end}
        return model_bytes(_KIND, header, arrays)


def read_training_record(voice: HtsVoice, path: StrPath) -> TrainingRecord:
    """Read the record of `voice`, whose file is `path`."""
    if not voice.appendix:
        return _from_questions(voice)
    file = ModelFile(path, [_KIND], voice.appendix)
    with file.reading():
        header, front_end = file.header, None
        if header["front_end"] is not None:
            from voiceclust.text.front_end import FrontEnd

            front_end = FrontEnd.restored(header["front_end"], file.array)
        return TrainingRecord(
            phoneset=PhoneSet.from_header(header["phoneset"]),
            phones=list(header["phones"]),
            had_syllables=bool(header["had_syllables"]),
            had_words=bool(header["had_words"]),
            front_end=front_end,
            own_features=list(header["own_features"]),
            sound_digests=list(header["sound_digests"]),
            sound_options=dict(header["sound_options"]),
        )


def _from_questions(voice: HtsVoice) -> TrainingRecord:
    """The phone set is the one that describes the phones which the spectrum's trees ask about."""
    questions = asked_questions(voice.streams[0].model.trees)
    matches = (_CENTRE_PHONE.fullmatch(pattern) for question in questions for pattern in question.patterns)
    phones = sorted({unquote(match[1]) for match in matches if match})
    phoneset = choose_phoneset(Counter(phones), None)
    return TrainingRecord(phoneset, sorted({phoneset.read(phone)[0] for phone in phones}))
