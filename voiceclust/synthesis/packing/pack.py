"""Putting a voice's sound, front end and durations in its own file."""

import re
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from voiceclust.errors import VoiceclustError
from voiceclust.formats.files import StrPath, check_writable
from voiceclust.synthesis.concatenation.joining import margin_of
from voiceclust.synthesis.concatenation.pauses import LEAD_IN, LEAD_OUT
from voiceclust.synthesis.packing.notes import without_notes
from voiceclust.synthesis.packing.usefulness import by_usefulness, count_uses
from voiceclust.synthesis.predictors import fitting_duration_model
from voiceclust.synthesis.voices import synthesiser_of
from voiceclust.trees.tree import NODE_ARRAYS
from voiceclust.units.arrays import read_only
from voiceclust.units.building.trimming import trimmed
from voiceclust.units.packed_recordings import PackedRecordings, Sound
from voiceclust.units.pooled_model import PREFIX as POOLED
from voiceclust.units.voice import Voice, as_voice, packed_kind, pause_types

if TYPE_CHECKING:
    from voiceclust.durations.model import DurationModel

_MULTIPLES = {"": 1, "k": 10**3, "m": 10**6, "g": 10**9, "ki": 2**10, "mi": 2**20, "gi": 2**30}
_TREE_SHARE = 0.07  # The trees may take this share of the size.
_MODEL_SHARE = 0.4  # A pooled model that would take more than this share is left out.
_CANDIDATES = 20  # A trimmed voice lists this many units at each leaf.
_SHRINKING = 0.6  # a round keeps at least this share of the size, and then the units' uses are counted again
_MOST_ROUNDS = 4
_PROBED_STRETCHES = 100


def pack(
    voice: Voice | StrPath,
    output: StrPath,
    *,
    size: int | str | None = None,
    durations: "DurationModel | StrPath | None" = None,
    audio: StrPath | None = None,
) -> Voice:
    """Write one file that speaks with no corpus. It holds the speaker's recordings, but no path and no banned sound.

    Args:
        voice: A voice, open or as a file.
        output: The file to write.
        size: The most bytes that it may take, or text such as "25MB". The least useful units are dropped to fit.
            Without it, the packed voice gives just the same samples.
        durations: A duration model for it to speak with.
        audio: The folder of the voice's corpus, if it has moved.

    Returns:
        The packed voice, open.

    Example:
        >>> voiceclust.pack("demo.voice", "packed.voice").path.name
        'packed.voice'
    """
    voice, budget = as_voice(voice, audio), None if size is None else parse_size(size)
    # A voice that is itself packed and trimmed cannot bring back the sound that it has lost.
    most_units = len(voice.units) if isinstance(voice.recordings, PackedRecordings) else np.inf
    check_writable(output, packed_kind(voice, most_units), [voice.path])
    if durations is not None:
        header, arrays = fitting_duration_model(synthesiser_of(voice), durations).saved()
        own = {name: array for name, array in voice.arrays.items() if not name.startswith("durations.")}
        voice = replace(voice, durations_header=header, arrays=own | arrays)
    if voice.front_end is not None:  # It takes along all that it would otherwise load or train.
        header, arrays = voice.front_end.saved(whole=True)
        voice = replace(voice, front_end_header=header, arrays={**voice.arrays, **arrays})
    voice = without_notes(voice)
    packed = _with_sound(voice) if budget is None else _within(voice, budget)
    packed.save(output)
    return packed


def parse_size(size: int | str) -> int:
    """A size in bytes. A bare number below 10,000 is megabytes.

    >>> parse_size("25 MB"), parse_size("1,5g"), parse_size("25"), parse_size(800_000)
    (25000000, 1500000000, 25000000, 800000)
    """
    match = re.fullmatch(r"(\d+(?:\.\d+|,\d{1,2})?) *((?:[kmg]i?)?)(b?)", str(size).strip().lower())
    if match is None or not float(match[1].replace(",", ".")):
        raise VoiceclustError(f"a size is written as 25MB or 800kB, not {size!r}")
    number = float(match[1].replace(",", "."))
    is_bare = not (match[2] or match[3]) and number < 10_000
    return round(number * _MULTIPLES["m" if is_bare else match[2]])


def _with_sound(voice: Voice) -> Voice:
    """The voice as it is handed over: with its sound inside, and with nothing of the corpus that it does not need."""
    sound = Sound.of(voice.recordings, _stretches(voice))
    used, new_numbers = np.unique(voice.units.utterance, return_inverse=True)
    sound.stretches[:, 0] = used.searchsorted(sound.stretches[:, 0])
    header = voice.recordings.to_header()
    for key in ("names", "seconds"):
        header[key] = [header[key][number] for number in used.tolist()]
    header.update(folder="", files=[], digests=[], gains=[], offsets=[], spans=[], is_festvox=False)
    arrays = {**voice.arrays, "utterance": read_only(new_numbers.astype(voice.units.utterance.dtype))}
    recordings = PackedRecordings(**header, sound=sound)
    return replace(voice, recordings=recordings, arrays=arrays, bans=[], history="", path=None)


def _stretches(voice: Voice) -> np.ndarray:
    """All that speaking could read, as rows of recording, first sample and number of samples."""
    units, sample_rate = voice.units, voice.recordings.sample_rate
    kept = np.flatnonzero(units.kept)
    start, end = units.start[kept], units.end[kept]
    # Each unit is two spans. They meet, unless it is a long pause, of which only the edges are played.
    middle, is_pause = (start + end) / 2, pause_types(voice.types, voice.phoneset)[units.type[kept]]
    early = np.where(is_pause, np.minimum(middle, start + LEAD_OUT), middle)
    late = np.where(is_pause, np.maximum(middle, end - LEAD_IN), middle)
    spans = np.rint(np.column_stack([start, early, late, end]) * sample_rate).astype(np.int64).reshape(-1, 2)
    firsts, lasts = spans[:, 0] - margin_of(sample_rate), spans[:, 1] + margin_of(sample_rate)
    recording = units.utterance[kept].repeat(2)
    heads = np.flatnonzero(np.append(True, (recording[1:] != recording[:-1]) | (firsts[1:] > lasts[:-1])))
    firsts = np.minimum.reduceat(firsts, heads)
    return np.column_stack([recording[heads], firsts, np.maximum.reduceat(lasts, heads) - firsts])


def _within(whole: Voice, budget: int) -> Voice:
    """Units are dropped in rounds, since those that stay take over the uses of those that go."""
    if (
        sum(whole.arrays[name].nbytes for name in whole.arrays if name.startswith(POOLED))
        > _MODEL_SHARE * budget
    ):
        arrays = {name: array for name, array in whole.arrays.items() if not name.startswith(POOLED)}
        whole = replace(whole, arrays=arrays)
    stretches = _stretches(whole)
    probe = stretches[:: len(stretches) // _PROBED_STRETCHES + 1]
    bytes_a_sample = len(Sound.of(whole.recordings, probe).flac) / probe[:, 2].sum()

    def estimate(voice: Voice) -> float:
        stretches = _stretches(voice)
        return voice.size() + stretches.nbytes + bytes_a_sample * stretches[:, 2].sum()

    if estimate(whole) < 1.2 * budget and (packed := _with_sound(whole)).size() <= budget:
        return packed
    bytes_a_node = sum(getattr(whole.tree, name)[:1].nbytes for name in NODE_ARRAYS)
    most_nodes = int(_TREE_SHARE * budget / bytes_a_node)

    def best_within(voice: Voice, order: np.ndarray, room: float) -> Voice:
        """The first units of `order`, as many as fit."""
        fewest, most = len(voice.types), len(order)
        while True:
            smaller = trimmed(voice, np.sort(order[:most]), most_nodes, _CANDIDATES)
            if (excess := estimate(smaller) - room) <= 0 or most == fewest:
                return smaller
            costs = _bytes_of_units(voice, bytes_a_sample)[order[:most]]
            most = max(
                most - 1 - int(np.searchsorted(np.cumsum(costs[::-1]), 0.9 * excess + 0.002 * room)), fewest
            )

    size = estimate(whole)
    rounds = int(np.clip(np.ceil(np.log(budget / size) / np.log(_SHRINKING)), 1, _MOST_ROUNDS))
    voice = whole
    for room in np.geomspace(size, budget, rounds + 1)[1:]:
        before = voice
        order = by_usefulness(before, count_uses(before, whole), _bytes_of_units(before, bytes_a_sample))
        voice = best_within(before, order, room)
    while (excess := (packed := _with_sound(voice)).size() - budget) > 0:
        if len(voice.units) == len(voice.types):
            least = f"{packed.size() / 1e6:.2f} MB"
            if reading := sum(
                array.nbytes for name, array in voice.arrays.items() if name.startswith("text.")
            ):
                least += f", {reading / 1e6:.2f} of them to read text,"
            raise VoiceclustError(
                f"takes {least} with only one unit of each type; give a larger size", whole.path
            )
        voice = best_within(before, order, estimate(voice) - excess)
    return packed


def _bytes_of_units(voice: Voice, bytes_a_sample: float) -> np.ndarray:
    """(units,): about what each one takes in the file."""
    units = voice.units
    seconds = units.end - units.start
    is_pause = pause_types(voice.types, voice.phoneset)[units.type]
    samples = (
        np.where(is_pause, np.minimum(seconds, LEAD_IN + LEAD_OUT), seconds) * voice.recordings.sample_rate
    )
    beside = units.points[:1].nbytes + units.joins[:1].nbytes + units.features[:, :1].nbytes
    return bytes_a_sample * (samples + margin_of(voice.recordings.sample_rate)) + beside
