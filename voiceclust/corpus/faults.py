"""What can be wrong with a corpus, and the checks that are quick enough to precede every build."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from voiceclust.errors import VoiceclustError
from voiceclust.formats.audio import audio_length
from voiceclust.speech.phoneset import UNALIGNED, PhoneSet
from voiceclust.speech.utterance import Utterance

_CORPUS = "the corpus"
_LISTED = 20  # of each kind
# An aligner may stretch its last phone past the end, but no phone can start well after it.
_LATEST_START, _LATEST_END = 0.25, 2.0


@dataclass(frozen=True)
class Fault:
    """`message` is a whole sentence, which starts with the file where there is one."""

    kind: str
    message: str
    utterance: str | None = None
    file: Path | None = None
    utterances: tuple[str, ...] = ()  # where it is about a group of them, such as one speaker's

    @classmethod
    def at(cls, kind: str, cause: str, file: Path, utterance: str | None = None) -> "Fault":
        return cls(kind, f"{file}: {cause}", utterance, file)

    @classmethod
    def of_no_recording(cls, name: str, file: Path) -> "Fault":
        return cls.at("no recording", f"has no recording: no {name}.wav or .flac", file, name)

    @classmethod
    def of_rival_recordings(cls, name: str, rivals: Sequence[Path], file: Path) -> "Fault":
        cause = f"its recording may be {' or '.join(map(str, rivals[:3]))}; choose with --audio"
        return cls.at("several recordings", cause, file, name)


def some_of(names: Sequence[str], most: int = 12, separator: str = ", ") -> str:
    """The first names, for a message.

    >>> some_of(["a", "b", "c"], 2)
    'a, b, ...'
    """
    return separator.join(names if len(names) <= most else [*names[:most], "..."])


def by_kind(faults: Iterable[Fault]) -> dict[str, list[Fault]]:
    grouped = defaultdict(list)
    for fault in faults:
        grouped[fault.kind].append(fault)
    return grouped


def raise_all(faults: Sequence[Fault], within: str = _CORPUS) -> None:
    """One error with all the faults, if there are any."""
    advice = "; `voiceclust check --json` lists all" if within == _CORPUS else ""
    lines = [f"{len(faults):,} faults in {within}:"] if len(faults) > 1 else []
    for kind, group in by_kind(faults).items():
        lines += [fault.message for fault in group[:_LISTED]]
        if len(group) > _LISTED:
            lines.append(f"and {len(group) - _LISTED:,} more ({kind}){advice}")
    if lines:
        raise VoiceclustError("\n".join(lines))


def quick_checks(
    utterances: Sequence[Utterance],
    phoneset: PhoneSet,
    audio: Mapping[str, Path],
    doubtful: Mapping[str, Sequence[Path]],
) -> tuple[dict[str, tuple[float, int]], list[Fault]]:
    """The seconds and rate of each readable recording, by name, and all that would ruin a build."""
    lengths, faults = {}, []
    for utterance in utterances:
        name, path = utterance.name, utterance.path
        if not utterance.timed:
            faults.append(
                Fault.at("no times", f"{name!r} has phones but no times; align it first", path, name)
            )
        if (start := _first_speech(utterance, phoneset)) < -_LATEST_START:
            cause = f"a phone starts at {start:.2f} s, before the recording does"
            faults.append(Fault.at("negative times", cause, path, name))
        if name in doubtful:
            faults.append(Fault.of_rival_recordings(name, doubtful[name], path))
        elif name not in audio:
            faults.append(Fault.of_no_recording(name, path))
        else:
            try:
                lengths[name] = audio_length(audio[name])
            except VoiceclustError as error:
                faults.append(Fault("unreadable audio", str(error), name, audio[name]))
                continue
            if utterance.timed and _overruns(utterance, phoneset, seconds := lengths[name][0]):
                cause = (
                    f"the labels run to {utterance.phones.ends[-1]:.2f} s, "
                    f"but {audio[name].name} lasts only {seconds:.2f} s"
                )
                faults.append(Fault.at("labels longer than audio", cause, path, name))
    not_speech = {*phoneset.silences, UNALIGNED}
    if utterances and all(not_speech.issuperset(one.phones.labels) for one in utterances):
        cause = f"the labels hold only pauses and {UNALIGNED!r}; did the aligner have the right dictionary?"
        faults.append(Fault("no speech", cause))
    return lengths, faults


def _first_speech(utterance: Utterance, phoneset: PhoneSet) -> float:
    phones = utterance.phones
    spoken = (place for place, phone in enumerate(phones.labels) if phone not in phoneset.silences)
    return next((float(phones.starts[place]) for place in spoken), 0.0)


def _overruns(utterance: Utterance, phoneset: PhoneSet, seconds: float) -> bool:
    phones = utterance.phones
    for place in reversed(range(len(phones))):
        if phones.labels[place] not in phoneset.silences:
            start, end = phones.starts[place], phones.ends[place]
            return not seconds or start > seconds + _LATEST_START or end > seconds + _LATEST_END
    return False
