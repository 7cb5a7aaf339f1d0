"""What an .htsvoice says of the corpus that it came from."""

import re
from collections import Counter
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote

from voiceclust.formats.files import StrPath
from voiceclust.formats.hts_trees import asked_questions
from voiceclust.formats.htsvoice import HtsVoice
from voiceclust.speech.phoneset import PhoneSet
from voiceclust.speech.phoneset.choice import choose_phoneset

_CENTRE_PHONE = re.compile(r"\*-([^*?]+)\+\*")


@dataclass(frozen=True, eq=False)
class Origin:
    phoneset: PhoneSet
    front_end: Any = None


def origin_of(voice: HtsVoice, path: StrPath) -> Origin:
    """For a voice that does not say, the phone set is the one that describes the phones in its questions."""
    questions = asked_questions(voice.streams[0].model.trees)
    matches = (_CENTRE_PHONE.fullmatch(pattern) for question in questions for pattern in question.patterns)
    return Origin(choose_phoneset(Counter({unquote(match[1]) for match in matches if match}), None))
