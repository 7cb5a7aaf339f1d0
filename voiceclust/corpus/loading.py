"""Where a corpus's phones come from: its labels if it has any, and otherwise its transcripts."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from voiceclust.corpus.choosing import Choice
from voiceclust.corpus.corpus import Corpus
from voiceclust.corpus.corpus_text import CorpusText
from voiceclust.corpus.discovery import Listing, suffix_of, utterance_name
from voiceclust.corpus.entry import Entry
from voiceclust.corpus.faults import raise_all
from voiceclust.corpus.labelled import LabelFiles, Labels, are_words, collector_paused, read_label_files
from voiceclust.corpus.layouts.pairing import RecordingIndex
from voiceclust.corpus.layouts.transcript_tables import MAIN_TABLES
from voiceclust.corpus.layouts.transcripts import transcribed_entries
from voiceclust.corpus.transcribed import chosen_transcripts, transcripts_in, with_alignments
from voiceclust.errors import VoiceclustError, counted, warn
from voiceclust.executor import Executor
from voiceclust.formats.audio import UNREAD_AUDIO_SUFFIXES
from voiceclust.formats.files import StrPath
from voiceclust.formats.labels.any_format import LABEL_SUFFIXES
from voiceclust.signal.survey import SoundOptions
from voiceclust.speech.phoneset import IPA, PhoneSet
from voiceclust.speech.phoneset.choice import LEARNED, UNKNOWN, choose_phoneset
from voiceclust.speech.utterance import UtteranceBuilder

if TYPE_CHECKING:
    from voiceclust.text.front_end import FrontEnd

_MOST_LINES = 12
_READ_BY_CMUDICT = ("arpabet", "radio")


@dataclass(frozen=True)
class Loader:
    """The fields are `read_corpus`'s options."""

    listing: Listing
    choice: Choice
    executor: Executor
    tier: str | None
    phoneset: PhoneSet | StrPath | None
    language: str | None
    lexicon: Path | None
    front_end: "FrontEnd | None"
    sound: SoundOptions
    keep_language: bool

    def load(self, *, align: bool) -> Corpus:
        if align and (entries := transcribed_entries(self.listing)):
            return self._from_transcripts(entries)
        with collector_paused():
            label_files = read_label_files(self.listing, self.choice, self.tier, self.executor)
        may_align = not (label_files.labels_recordings or self.listing.are_labels_chosen)
        if may_align and (entries := transcribed_entries(self.listing)):
            return self._from_transcripts(entries)
        labels = label_files.settled(self.choice)
        if not (labels.alignments or (labels.faults and label_files.files)):
            raise self._nothing_found(label_files)
        if align:
            return self._from_words(labels)
        phoneset = self._phoneset_of(labels)
        if self.language is None or self._is_english(phoneset):
            if self.language is not None:
                warn(
                    f"--language {self.language} is not used: the labels are in the phone set {phoneset.name}, so "
                    "text is read with CMUdict; give --align to replace them with espeak-ng's phones",
                    self.choice.corpus,
                )
            return self._corpus(labels, phoneset, CorpusText(None, self.lexicon, self.listing))
        if phoneset.notation == IPA:
            return self._corpus(labels, phoneset, CorpusText(self._front_end([]), None, self.listing))
        # A voice must be labelled with the phones that it will read new text as.
        if self.listing.are_labels_chosen:
            cause = f"--language gives IPA, but these labels are in the phone set {phoneset.name}"
            raise VoiceclustError(
                f"{cause}; give --lexicon instead, or --align to replace them", self.choice.corpus
            )
        entries = transcribed_entries(self.listing)
        return self._from_transcripts(entries) if entries else self._from_words(labels)

    def _is_english(self, phoneset: PhoneSet) -> bool:
        return phoneset.name in _READ_BY_CMUDICT and str(self.language).lower().partition("-")[0] == "en"

    def _phoneset_of(self, labels: Labels) -> PhoneSet:
        counts = labels.counts
        wanted = None if self.phoneset == LEARNED else self.phoneset
        phoneset = choose_phoneset(counts, self.listing.phoneset, wanted)
        if phoneset.name == UNKNOWN.name and self.phoneset is None and are_words(counts):
            words = [repr(label) for label, _ in counts.most_common() if phoneset.read(label)[0] == label]
            raise VoiceclustError(
                f"its labels look like words, not phones: {', '.join(words[:5])}; give --align to find "
                f"the phones or, if they are the units you want, --phoneset {LEARNED}",
                self.choice.corpus,
            )
        return phoneset

    def _front_end(self, transcripts: list[str]) -> "FrontEnd":
        from voiceclust.text.front_end import make_front_end

        return self.front_end or make_front_end(self.language, self.lexicon, transcripts)

    def _from_transcripts(self, entries: list[Entry]) -> Corpus:
        return self._aligned(*chosen_transcripts(entries, self.listing, self.choice))

    def _from_words(self, labels: Labels) -> Corpus:
        return self._aligned(*transcripts_in(labels))

    def _aligned(self, entries: list[Entry], labels: Labels) -> Corpus:
        raise_all(labels.faults)
        texts = {entry.name: entry.transcript or "" for entry in entries}
        front_end = self._front_end(list(texts.values()))
        if entries:
            labels = with_alignments(labels, entries, front_end, self.executor, self.sound)
        if not labels.alignments:
            raise_all(labels.left_out, "the transcripts, of which none could be aligned")
            raise VoiceclustError("has no transcripts of recorded speech", self.choice.corpus)
        if self.language and not (self.keep_language or self.front_end):
            from voiceclust.corpus.aligning.languages import language_faults  # labels need no aligner

            faults = language_faults(
                entries, self.language, front_end, self.executor, self.sound, self.choice.corpus
            )
            labels = replace(labels, faults=faults)
        phoneset = front_end.phoneset if self.phoneset in (None, LEARNED) else self._phoneset_of(labels)
        corpus = self._corpus(labels, phoneset, CorpusText(front_end, known=texts))
        return replace(corpus, alignments=labels.alignments)

    @collector_paused()
    def _corpus(self, labels: Labels, phoneset: PhoneSet, text: CorpusText) -> Corpus:
        listing, recordings = self.listing, labels.recordings
        # Kaldi's recordings may lie outside the folder.
        audio = [*listing.audio, *(path for paths in recordings.values() for path in paths)]
        files = [*labels.files, *audio, *filter(None, [listing.phoneset])]
        return Corpus(
            self.choice.corpus,
            phoneset,
            utterances=list(map(UtteranceBuilder(phoneset), labels.alignments)),
            audio={name: paths[0] for name, paths in recordings.items() if len(paths) == 1},
            doubtful_audio={name: list(paths) for name, paths in recordings.items() if len(paths) > 1},
            formats=Counter(alignment.format for alignment in labels.alignments),
            labels=labels.counts,
            faults=labels.faults,
            left_out=labels.left_out,
            transcripts=labels.transcripts,
            unlabelled=labels.unlabelled,
            generated=labels.generated,
            files=list(dict.fromkeys(files)),
            text=text,
            sound=self.sound,
        )

    def _nothing_found(self, label_files: LabelFiles) -> VoiceclustError:
        listing, place = self.listing, self.choice.corpus
        unread = [path for path in listing.maybe_labels if suffix_of(path) in UNREAD_AUDIO_SUFFIXES]
        tables = [path for path in listing.texts if path.stem.lower() in MAIN_TABLES]
        if label_files.generated:
            cause = "holds no labels, only what voiceclust wrote; to use those all the same, name them with --labels"
        elif unread and not listing.audio:
            cause = f"its recordings, such as {unread[0].name}, are in a format that is not read; convert them to WAV"
        elif (texts := label_files.transcripts + tables) and not listing.audio:
            cause = f"holds only transcripts such as {texts[0].name}, and no recordings; name their folder with --audio"
        elif label_files.files and not label_files.transcripts and self.choice.only is not None:
            cause = "holds no labels for the list of utterances"
        elif tables and not listing.are_labels_chosen:
            place = tables[0]
            cause = f"no row has both a text and the name of a recording, such as {listing.audio[0].stem}"
        else:
            cause = (
                f"holds no label files ({' '.join(LABEL_SUFFIXES)}) and no transcripts of its recordings "
                "(a metadata.csv with rows of name|text, or a .txt with each recording's name)"
            )
        return VoiceclustError("\n".join([cause, *_what_was_seen(listing)]), place)


def _what_was_seen(listing: Listing) -> list[str]:
    """Lines that list the folder's files by kind, and say why each kind gave no utterance."""
    recordings = RecordingIndex(listing.audio)
    lines = [f"{path.name}: {cause}" for path, cause in listing.passed_over.items()]
    kinds = defaultdict(list)
    for path in dict.fromkeys([*listing.labels, *listing.maybe_labels, *listing.texts]):
        if path not in listing.passed_over:
            kinds[suffix_of(path), utterance_name(path.stem) in recordings].append(path)
    for (suffix, is_paired), paths in kinds.items():
        cause = "not named as any recording is"
        if is_paired:
            cause = "no phones with times; if such files are transcripts, give their folder as --transcripts"
        lines.append(f"{counted(len(paths), f'{suffix} file'.strip())}, such as {paths[0].name}: {cause}")
    example = f", such as {listing.audio[0].name}" if listing.audio else ""
    seen = f"found {counted(len(listing.audio), 'recording')}{example}"
    if not lines:
        return [f"{seen}, and no other file"]
    shown = lines if len(lines) <= _MOST_LINES else [*lines[:_MOST_LINES], "..."]
    return [f"{seen}, and passed over:", *(f"  {line}" for line in shown)]
