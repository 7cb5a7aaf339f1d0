"""One text for many recordings, as an audiobook has it. Which part each one reads is found from the sound."""

from collections.abc import Sequence

from voiceclust.corpus.discovery import Listing, natural_order, suffix_of, utterance_name
from voiceclust.corpus.layouts.pairing import RecordingIndex
from voiceclust.corpus.layouts.text_files import SUBTITLE_SUFFIXES, read_transcript
from voiceclust.corpus.layouts.transcript_tables import MAIN_TABLES, OTHER_FILES
from voiceclust.corpus.segment import Segment

_SLOWEST_READING, _LEAST_OF_A_BOOK = 2, 1  # characters a second. A reader says about 14.


def is_book(transcribed: Sequence[Segment]) -> bool:
    """Whether the other layouts found nothing, or only mistook some numbered verses for the rows of a table."""

    def is_verse(one: Segment) -> bool:
        is_row = suffix_of(one.file) == ".txt" and one.file.stem.lower() not in (
            *MAIN_TABLES,
            one.name.lower(),
        )
        if not (is_row and isinstance(length := one.length(), tuple)):
            return False
        return len(one.text or "") < _SLOWEST_READING * length[0] and one.is_long()

    return all(is_verse(one) for one in transcribed if one.recordings)


def segments(listing: Listing) -> list[Segment]:
    """Every recording with the whole text, if any recording is long. Several texts are joined in order of name."""
    chosen = listing.are_transcripts_chosen and len(listing.texts) == 1
    files = [
        path
        for path in sorted(listing.texts, key=lambda path: natural_order(str(path)))
        if suffix_of(path) in (".txt", *SUBTITLE_SUFFIXES) and path.stem.lower() not in MAIN_TABLES
        if chosen or not OTHER_FILES.fullmatch(path.stem.lower())
    ]
    recordings = [
        Segment(utterance_name(path.stem), path) for path in RecordingIndex(listing.audio).recordings()
    ]
    if not files or not any(one.is_long() for one in recordings):
        return []
    texts = {path: read_transcript(path) for path in files}
    # Beside hours of sound, a few lines are someone's notes.
    seconds = sum(length[0] for one in recordings if isinstance(length := one.length(), tuple))
    if not chosen and sum(map(len, texts.values())) < _LEAST_OF_A_BOOK * seconds:
        listing.passed_over.update(
            dict.fromkeys(files, "it is too short to be the text of all the recordings")
        )
        return []
    text, largest = "\n\n".join(dict.fromkeys(texts.values())), max(texts, key=lambda path: len(texts[path]))
    return [Segment(one.name, one.audio, text=text, text_file=largest, is_chapter=True) for one in recordings]
