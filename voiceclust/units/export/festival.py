"""A voice for Festival's clunits module."""

from importlib.resources import files
from pathlib import Path
from string import Template

import numpy as np

from voiceclust.errors import VoiceclustError
from voiceclust.executor import Executor
from voiceclust.formats.audio import read_audio, write_wav
from voiceclust.formats.festival import sexpr
from voiceclust.formats.festival.clunits import format_leaf, format_params
from voiceclust.formats.festival.est_track import write_track
from voiceclust.formats.festival.wagon_tree import format_tree
from voiceclust.formats.files import StrPath, atomic_folder, write_text
from voiceclust.signal.acoustics import LOG_F0, SHIFT
from voiceclust.signal.cache import cache_folder, cached_frames
from voiceclust.signal.embedding import join_frames, squared_distances, weighted_channels
from voiceclust.signal.pitchmarks import pitchmarks
from voiceclust.speech.festival_questions import for_festival
from voiceclust.speech.phoneset.english import RADIO
from voiceclust.trees.tree import Tree
from voiceclust.units.export.catalogue import Catalogue
from voiceclust.units.inventory import UnitType
from voiceclust.units.names import identifier
from voiceclust.units.voice import Voice

MAX_LISTED_UNITS = 1_400_000  # at five cells each, they leave room in Festival's default heap of ten million
_COST_SCALE = 100
_JOIN_CHANNELS = 14


def export_festival(
    voice: Voice, folder: StrPath, name: str, *, executor: Executor | None = None
) -> list[Path]:
    """Write trees, catalogue and settings; for a corpus that is no Festvox voice, also its audio and tracks,
    and for an English one a voice definition. Returns the main files."""
    folder, name, catalogue = Path(folder).absolute(), identifier(name), Catalogue(voice)
    is_festvox = voice.recordings.is_festvox
    is_english = not is_festvox and voice.phoneset.name in ("arpabet", "radio")
    if not is_festvox:
        _refuse_others_recordings(voice, catalogue.files, folder)
    trees = _trees(voice, catalogue)
    renamed = {other: names[0] for names in catalogue.spellings.values() for other in names[1:]}
    inventory = RADIO.phones if is_english else voice.phoneset.phones if voice.phoneset.in_festival else {}
    for phone in sorted({*inventory} - {*trees, *renamed}):  # Festival stops at a phone with no tree
        lender = voice.type_names.nearest(UnitType(voice.phoneset.read(phone)[0]))
        _, units, costs = voice.lists.at(int(voice.roots[lender]), 10)
        trees[phone] = f"({format_leaf(catalogue.lend(phone, units), _COST_SCALE * (costs - costs[0]))})"

    params: dict[str, object] = {
        "clunit_name_feat": f"lisp_{name}::unit_type" if is_english else "name",
        "extend_selections": 0,  # its extra candidates cost nothing, and so would always win
        "optimal_coupling": 1,
        # Chosen, beside _COST_SCALE, on a tenth of the Russian training list.
        "continuity_weight": 12,
        "non_consectutive_pen": 2.5,  # Festival's spelling
        "different_prev_pen": 1.5,
    }
    if not is_festvox:
        params["join_weights"] = f"({' '.join(['1'] * _JOIN_CHANNELS)})"
    texts = catalogue.texts(name, trees) | {f"festival/clunits/{name}.params": format_params(params)}
    if is_english:
        template = Template(files(__package__).joinpath("english_voice.scm").read_text(encoding="utf-8"))
        pairs = " ".join(f"({sexpr.atoms(pair)})" for pair in renamed.items())
        texts[f"festvox/{name}.scm"] = template.substitute(
            name=name, folder=sexpr.string(f"{folder}/"), renamed=pairs
        )
    with atomic_folder(folder) as partial:
        if not is_festvox:
            _write_recordings(voice, catalogue.files, partial, executor or Executor())
        for file, text in texts.items():
            write_text(partial / file, text)
    return [folder / file for file in texts]


def _trees(voice: Voice, catalogue: Catalogue) -> dict[str, str]:
    # A large voice loses its lightest nodes' questions until Festival can load it.
    leaves = np.flatnonzero(voice.tree.is_leaf)
    most = MAX_LISTED_UNITS * len(leaves) // int(voice.array("list_edges")[-1])
    weights = np.sort(voice.tree.weight[~voice.tree.is_leaf])[::-1]
    too_light = weights[most] if len(weights) > most and not voice.is_partition else 0

    def text(tree: Tree, nodes: np.ndarray) -> str:
        def leaf(node: int) -> str:
            units, costs = _listed_at(voice, int(nodes[node]))
            return format_leaf(catalogue.numbers[units].tolist(), (_COST_SCALE * (costs - costs[0])).tolist())

        return format_tree(for_festival(tree, voice.phoneset), leaf, portable=False)

    trees = {}
    for type_, root in zip(catalogue.types, voice.roots.tolist(), strict=True):
        whole, nodes = voice.tree.subtree(root)
        tree, kept = whole.pruned(whole.weight <= too_light)
        trees[type_] = text(tree, nodes[kept])
    return trees


def _listed_at(voice: Voice, node: int) -> tuple[np.ndarray, np.ndarray]:
    """A leaf's list or, for a node that lost its question, the best of what its leaves list."""
    leaves = (
        [] if voice.tree.is_leaf[node] else np.unique(voice.array("leaf")[voice.lists.members(node)]).tolist()
    )
    if not leaves:
        return voice.lists.at(node)[1:]
    lists = [voice.lists.at(leaf)[1] for leaf in leaves]
    units = np.unique(np.concatenate(lists))
    costs = squared_distances(voice.tree.value[node : node + 1], voice.array("points")[units])[0]
    best = np.argsort(costs, kind="stable")[: len(lists[0])]
    return units[best], costs[best]


def _refuse_others_recordings(voice: Voice, file_ids: list[str], folder: Path) -> None:
    """Copies of the recordings may replace only those of an earlier export."""
    originals = {voice.recordings.path(number).resolve() for number in range(len(file_ids))}
    was_export = any(folder.glob("festival/clunits/*.params"))
    for wav in (folder / "wav" / f"{file_id}.wav" for file_id in file_ids):
        if wav.resolve() in originals:
            raise VoiceclustError("is one of the corpus's own recordings; export to another folder", wav)
        if wav.exists() and not was_export:
            raise VoiceclustError("is a recording that no export wrote; export to another folder", wav)
    if folder.resolve() == Path(voice.recordings.folder).resolve():
        raise VoiceclustError("is the corpus, which would get each recording twice; choose another", folder)


def _write_recordings(voice: Voice, file_ids: list[str], folder: Path, executor: Executor) -> None:
    recordings, cache = voice.recordings, cache_folder()
    tasks = [
        (
            recordings.path(number),
            folder / f"wav/{name}.wav",
            folder / f"mcep/{name}.mcep",
            recordings.rate,
            cache,
        )
        for number, name in enumerate(file_ids)
    ]
    list(executor.map(_write_recording, tasks, label="recordings"))


def _write_recording(task: tuple[Path, Path, Path, int, Path]) -> None:
    """The track's times are the pitch marks, and its frames are what Festival compares at a join."""
    source, wav, track, rate, cache = task
    samples, frames = read_audio(source, rate), cached_frames(source, cache)[0]
    marks = pitchmarks(samples, rate, frames[:, LOG_F0])
    write_wav(wav, samples, rate)
    nearest = np.minimum(np.rint(marks / SHIFT).astype(np.intp), len(frames) - 1)
    write_track(track, marks, join_frames(weighted_channels(frames)[nearest]))
