"""An .htsvoice, open for speaking."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from voiceclust.errors import VoiceclustError
from voiceclust.formats.alignment import Tier
from voiceclust.formats.files import StrPath
from voiceclust.formats.htsvoice import HtsVoice, read_htsvoice
from voiceclust.speech.phoneset import PhoneSet
from voiceclust.speech.utterance import Utterance
from voiceclust.synthesis.vocoder.waveform import Parameters, synthesise
from voiceclust.tying.generation import durations_within, generate_all, likeliest_durations
from voiceclust.tying.labels import CUSTOM, DESCRIPTIONS, OURS, label_format, utterance_labels, voice_format
from voiceclust.tying.training_record import TrainingRecord, read_training_record

if TYPE_CHECKING:
    from voiceclust.text.front_end import FrontEnd

MAX_SECONDS = 900  # of one utterance, whose tracks are solved for as a whole
_SHORTEST_FRAME, _LONGEST_FRAME = 0.001, 0.1  # seconds
_LOWEST_RATE, _HIGHEST_RATE = 4_000, 192_000
_SEMITONES_IN_OCTAVE = 12


@dataclass(frozen=True, eq=False)
class TiedVoice:
    """`contents` is what the engines read of the file, and `record` what only voiceclust does."""

    path: Path
    contents: HtsVoice
    record: TrainingRecord

    @property
    def rate(self) -> int:
        """Samples a second."""
        return self.contents.rate

    @property
    def phoneset(self) -> PhoneSet:
        return self.record.phoneset

    @property
    def front_end(self) -> "FrontEnd | None":
        """What turns text into this voice's phones; None if it speaks only labels."""
        return self.record.front_end

    @property
    def own_features(self) -> list[str]:
        """The user's features that its trees may ask about, without the paths to neighbours."""
        return list(dict.fromkeys(feature.rpartition(".")[2] for feature in self.record.own_features))

    @property
    def sound_digests(self) -> list[str]:
        """Of the recordings that it was trained on; empty if it does not say."""
        return self.record.sound_digests

    @property
    def sound_options(self) -> dict[str, Any]:
        """The `SoundOptions` with which those were analysed; empty if it does not say."""
        return self.record.sound_options

    def labels(self, utterance: Utterance) -> list[str]:
        """A full-context label for each phone, of the kind that the voice's trees ask about."""
        wanted = voice_format(self.contents)
        given = label_format(utterance.contexts[0]) if utterance.contexts else None
        if wanted == OURS and given == OURS:
            return utterance.contexts or []
        if wanted == OURS:
            utterance = replace(utterance, contexts=None)
        is_other_known_kind = CUSTOM not in (wanted, given) and given != wanted
        if wanted != OURS and (given is None or is_other_known_kind):
            kind = DESCRIPTIONS[wanted]
            raise VoiceclustError(
                f"was trained on {kind}, and speaks only such full-context labels", self.path
            )
        return utterance_labels([utterance], self.phoneset, self.record.own_features)[0]

    def parameters(self, labels: list[str], durations: np.ndarray) -> Parameters:
        """The tracks that hts_engine would generate. `durations` is (labels, states), in frames."""
        spectrum, log_f0, *low_pass = generate_all(self.contents, labels, durations)
        f0 = np.zeros(len(log_f0.is_present))
        f0[log_f0.is_present] = np.exp(log_f0.values[:, 0].clip(max=np.log(self.rate)))
        filters = low_pass[0].values if low_pass else None
        return Parameters(spectrum.values, f0, filters, self.contents.streams[0].option)

    def samples(
        self, utterance: Utterance, rate: float = 1, pitch: float = 0, follow_times: bool = False
    ) -> tuple[np.ndarray, Tier]:
        """The sound of an utterance, between -1 and 1, and the times of its phones in that sound.

        Args:
            utterance: Phones in the voice's phone set, or full-context labels like those it was trained on.
            rate: The speed: 2 takes half the time.
            pitch: Semitones above the voice's own.
            follow_times: Give each phone the length that the utterance does, divided by `rate`.
        """
        if not (0 < rate < np.inf and np.isfinite(pitch)):
            raise VoiceclustError(f"the rate must be above 0 and the pitch a number, not {rate} and {pitch}")
        labels = self.labels(utterance)
        pdfs = self.contents.duration.lookup(labels)[:, 0]
        frame_seconds = self.contents.frame_period / self.rate
        if follow_times:
            ends = np.rint(np.maximum.accumulate(utterance.phones.ends) / frame_seconds)
            durations = durations_within(pdfs, np.diff(ends.clip(min=1), prepend=0))
        else:
            durations = likeliest_durations(pdfs)
        edges = np.append(0, durations.sum(axis=1).cumsum(dtype=np.float64)) * frame_seconds / rate
        if not 0 < edges[-1] * max(rate, 1) <= MAX_SECONDS:
            raise VoiceclustError(
                f"would last past the limit of {MAX_SECONDS:,} s; divide it", utterance.path
            )
        try:
            parameters = self.parameters(labels, durations)
        except np.linalg.LinAlgError:
            raise VoiceclustError(
                "is damaged: its windows and variances define no track", self.path
            ) from None
        parameters = replace(parameters, f0=parameters.f0 * 2 ** (pitch / _SEMITONES_IN_OCTAVE))
        samples = synthesise(parameters, self.rate, self.contents.frame_period / rate)
        return samples, Tier(list(utterance.phones.labels), edges[:-1], edges[1:])


def open_tied_voice(path: StrPath) -> TiedVoice:
    """Open an .htsvoice, made by `tie` or by HTS."""
    contents = read_htsvoice(path)
    if cause := _why_unplayable(contents):
        raise VoiceclustError(cause, path)
    return TiedVoice(Path(path), contents, read_training_record(contents, path))


def _why_unplayable(voice: HtsVoice) -> str:
    streams = voice.streams
    has_log_f0 = len(streams) in (2, 3) and streams[1].vector_length == 1
    if not has_log_f0 or any(stream.multi_space for stream in streams[::2]):
        names = ",".join(stream.name for stream in streams)
        return f"has the streams {names}; to speak it needs a spectrum, log F0 and at most a low-pass filter"
    if not _LOWEST_RATE <= voice.rate <= _HIGHEST_RATE:
        return f"has a rate of {voice.rate:,} Hz; the limits are {_LOWEST_RATE:,} to {_HIGHEST_RATE:,}"
    if not _SHORTEST_FRAME <= voice.frame_period / voice.rate <= _LONGEST_FRAME:
        return f"has frames of {voice.frame_period:,} samples; the limits are {_SHORTEST_FRAME} to {_LONGEST_FRAME} s"
    if not all(window and np.isfinite(window).all() for stream in streams for window in stream.windows):
        return "is damaged: a window holds no numbers"
    for name, model in voice.models().items():
        if not all(np.isfinite(pdfs).all() for pdfs in model.pdfs):
            return f"is damaged: {name} holds values that are not numbers"
    return ""
