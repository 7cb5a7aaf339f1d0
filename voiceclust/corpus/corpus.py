"""A corpus that has been read: its utterances, their recordings, and what was left out."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from voiceclust.corpus.corpus_text import CorpusText
from voiceclust.corpus.faults import Fault, by_kind, quick_checks, raise_all, some_of
from voiceclust.corpus.features.asking import Asking
from voiceclust.corpus.features.user_values import with_own_features
from voiceclust.errors import VoiceclustError, counted
from voiceclust.executor import Executor
from voiceclust.formats.alignment import Alignment
from voiceclust.signal.survey import SoundOptions, Survey, survey_recordings
from voiceclust.speech.context import available_features, is_sparse, own_names
from voiceclust.speech.phoneset import UNALIGNED, PhoneSet
from voiceclust.speech.utterance import Utterance

if TYPE_CHECKING:
    from voiceclust.text.front_end import FrontEnd

_NAMES_SHOWN = 10
_SurveyKey = tuple[tuple[Path, ...], SoundOptions]


@dataclass(frozen=True, eq=False)
class Corpus:
    """Utterances in order of name. `audio` has the recordings that were found, by utterance name."""

    folder: Path
    phoneset: PhoneSet
    utterances: list[Utterance]
    audio: dict[str, Path]
    formats: Counter[str] = field(default_factory=Counter)  # utterances in each label format
    labels: Counter[str] = field(default_factory=Counter)  # as the files spell them
    faults: list[Fault] = field(default_factory=list)  # in label files; none, unless read with strict=False
    left_out: list[Fault] = field(default_factory=list)  # utterances that could not be aligned
    transcripts: list[Path] = field(default_factory=list)  # that were never aligned
    unlabelled: list[Path] = field(default_factory=list)  # recordings
    doubtful_audio: dict[str, list[Path]] = field(default_factory=dict)  # where several are equally likely
    generated: int = 0  # label files in the folder that voiceclust wrote
    files: list[Path] = field(
        default_factory=list
    )  # the user's own, chosen or not: no output may replace one
    alignments: list[Alignment] = field(default_factory=list)  # with their words, if aligned here
    asking: Asking = field(default_factory=Asking)
    text: CorpusText = field(default_factory=CorpusText)
    sound: SoundOptions = field(default_factory=SoundOptions)
    mixes_speakers: bool = False  # on purpose, by `--speaker all`
    # Copies of a corpus share this, so that each one's summary says what was found.
    surveys: dict[_SurveyKey, Survey] = field(default_factory=dict, repr=False)

    @cached_property
    def front_end(self) -> "FrontEnd | None":
        """What a model of this corpus keeps to read text; None if nothing tells how its words are said."""
        from voiceclust.text.front_end import learn_front_end

        transcripts = self.text.transcripts({one.name: self.audio.get(one.name) for one in self.utterances})
        return learn_front_end(
            self.text.front_end, self.utterances, self.phoneset, self.text.lexicon, transcripts
        )

    @property
    def feature_names(self) -> list[str]:
        """The features that trees may ask about: standard and own, as the user chose."""
        return self.asking.among(available_features(self.utterances, self.phoneset), self.phoneset)

    def with_features(self, features: Mapping[str, Any]) -> "Corpus":
        """The corpus with features of your own.

        Args:
            features: for each name, a function of an utterance, a mapping from utterances' names, or a column
                with a value for each row of `voiceclust.features`. An utterance may have one value, or a
                list with a value for each phone. A value is text, a number, or None for unknown.
        """
        return replace(self, utterances=with_own_features(self.utterances, features))

    def quick_checks(self) -> tuple[dict[str, tuple[float, int]], list[Fault]]:
        """The seconds and rate of each readable recording, by name, and every fault that stops a build."""
        lengths, faults = quick_checks(self.utterances, self.phoneset, self.audio, self.doubtful_audio)
        return lengths, self.faults + faults

    def require_audio(self) -> list[tuple[float, int]]:
        """Each recording's seconds and rate, after the quick checks. Reports all their faults at once."""
        lengths, faults = self.quick_checks()
        raise_all(faults)
        return [lengths[utterance.name] for utterance in self.utterances]

    def survey(self, executor: Executor | None = None, options: SoundOptions | None = None) -> Survey:
        """The recordings analysed and compared, with a take for each utterance. It is made only once.

        Args:
            executor: where the analysis runs.
            options: to use in place of those that the corpus was read with.
        """
        if any(one.name not in self.audio for one in self.utterances):
            self.require_audio()
        key = self._survey_key(options or self.sound)
        if key not in self.surveys:
            self.surveys[key] = survey_recordings(key[0], executor or Executor(), options=key[1])
        return self.surveys[key]

    def without_useless_takes(self, executor: Executor | None = None) -> "Corpus":
        """Without the utterances whose recordings hold no speech. Its survey has only the other takes."""
        survey = self.survey(executor)
        kept = [place for place, take in enumerate(survey.takes) if not take.useless]
        if len(kept) == len(self.utterances):
            return self
        if not kept:
            first = survey.takes[0]
            raise VoiceclustError(
                f"no recording holds speech: {first.path.name} {first.useless}", self.folder
            )
        corpus = replace(self, utterances=[self.utterances[place] for place in kept])
        takes = [survey.takes[place] for place in kept]
        self.surveys[corpus._survey_key(self.sound)] = replace(
            survey, takes=takes, analysed=min(survey.analysed, len(takes))
        )
        return corpus

    def _survey_key(self, options: SoundOptions) -> _SurveyKey:
        return tuple(self.audio[one.name] for one in self.utterances), options

    def summary(self) -> str:
        """What was recognised and what was left out; once the recordings are surveyed, also what they showed."""
        clauses = [self._size(), *self._silence(), *self._own_features()]
        if left_out := self._counts_left_out():
            clauses.append(f"left out: {', '.join(left_out)}")
        lines = ["; ".join(clauses)]
        if len(self.unlabelled) > len(self.utterances) and not self.alignments:
            lines.append("most recordings have no labels; if they have transcripts, --align uses them all")
        for kind, faults in by_kind(self.left_out).items():
            names = [fault.utterance or fault.message for fault in faults]
            lines.append(
                f"left out {counted(len(names), 'utterance')} ({kind}): {some_of(names, _NAMES_SHOWN)}"
            )
        if self.surveys:
            lines.append(next(iter(self.surveys.values())).summary())  # the first still has the useless takes
        return "\n".join(lines)

    def _size(self) -> str:
        text = counted(len(self.utterances), "utterance")
        if self.formats:
            text += f" ({', '.join(sorted(self.formats))})"
        phones = sum(len(utterance.phones) for utterance in self.utterances)
        text += f", {counted(phones, 'phone')}, phone set {self.phoneset.name}"
        found = {self.phoneset.read(label)[0] for label in self.labels} - {UNALIGNED}
        unknown = sorted(phone for phone in found if not self.phoneset.describes(phone))
        if unknown and self.phoneset.phones:
            text += f" (which lacks {some_of(unknown, _NAMES_SHOWN, ' ')})"
        return text

    def _silence(self) -> list[str]:
        if not self.labels or self.alignments:
            return []
        pauses = [
            label for label in sorted(self.labels) if self.phoneset.read(label)[0] == self.phoneset.pause
        ]
        clauses = ["no label is a known name for silence"]
        if pauses:
            clauses = ["silence is " + " ".join(label or '""' for label in pauses)]
        if noises := sorted(self.labels.keys() & self.phoneset.noises.keys()):
            clauses.append(f"breaths and noises are {some_of(noises, _NAMES_SHOWN, ' ')}")
        return clauses

    def _own_features(self) -> list[str]:
        """Tones are among them."""
        fields = {name for one in self.utterances for name in one.context_fields}
        names = [name for name in own_names(self.utterances) if name not in fields]
        sparse = [name for name in names if is_sparse(self.utterances, name)]
        clauses = []
        if fields:
            clauses.append(f"{counted(len(fields), 'field')} of full contexts")
        if asked := [name for name in names if name not in sparse]:
            clauses.append(f"own features: {some_of(asked)}")
        if sparse:
            clauses.append(f"too many values to ask about in {some_of(sparse)}")
        return clauses

    def _counts_left_out(self) -> list[str]:
        unusable = sum(len(one.phones) - int(one.usable.sum()) for one in self.utterances)
        unaligned = sum(one.phones.labels.count(UNALIGNED) for one in self.utterances)
        counts = {
            "unaligned word": unaligned,
            "empty or ignored phone": unusable - unaligned,
            "unaligned transcript": len(self.transcripts),
            "untranscribed recording" if self.alignments else "unlabelled recording": len(self.unlabelled),
            "synthetic utterance": self.generated,
        }
        return [counted(count, noun) for noun, count in counts.items() if count]
