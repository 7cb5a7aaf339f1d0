"""The wagon steps of Festvox's letter-to-sound and Clustergen builds, through `estdir` and with the Speech Tools.

Letter-to-sound runs Festvox's own script, so $FESTVOXDIR must name a copy of Festvox; its time includes the
script's awk and sort. Clustergen's two commands are run as it issues them, on frame tables made here from the
Russian corpus: each phone is cut into three equal states, and the features are those of its clunits voice and
the frame's place in its state and phone.
"""

import os
import shlex
import shutil
from pathlib import Path

import numpy as np

from benchmarks.harness import Job
from benchmarks.wagon_inputs import Inputs
from voiceclust.formats.festival.est_track import read_track, write_track
from voiceclust.formats.lexicons import read_lexicon
from voiceclust.text.lts.letter_alignment import align_letters

CMUDICT = Path("/usr/share/festival/dicts/cmu/cmudict-0.4.out")  # where Debian's package puts it
FRAME = 0.005
PHONES_APART = 6  # wagon needs minutes for all, so every sixth phone by size stands for them
PLACES = "state_duration state_place state_index state_rindex phone_place phone_index phone_rindex"
CLUSTERGEN = {
    "spectrum": "-track_feats 1-50 -vertex_output mean -desc mcep.desc -data $s.feats -test $s.feats "
    "-balance 0 -track $s.mcep -stop 50 -output $s.tree",
    "F0": "-ignore '(R:mcep_link.parent.lisp_duration)' -desc f0.desc -data $s.f0 -test $s.f0 "
    "-balance 0 -stop 200 -output $s.tree",
}


def jobs(places, size):
    if size != "usual":
        return
    inputs = Inputs(places)
    ours, theirs = inputs.wagon, Path(shutil.which("wagon"))
    if festvox := os.environ.get("FESTVOXDIR"):
        script = Path(festvox, "src/lts/build_lts_rules")
        command, peer = (["env", f"ESTDIR={wagon.parents[1]}", "sh", script] for wagon in (ours, theirs))
        yield Job(
            "Festvox: build_lts_rules on CMUdict", command, None, "wagon", peer, cwd=letter_table(inputs)
        )
    folder = state_tables(inputs)
    for name, flags in CLUSTERGEN.items():
        command, peer = (
            ["sh", "-ec", f"for s in $(cat states); do {shlex.quote(str(wagon))} {flags}; done"]
            for wagon in (ours, theirs)
        )
        yield Job(f"Festvox: Clustergen's {name} trees", command, None, "wagon", peer, cwd=folder)


def letter_table(inputs):
    """A folder with lex.feats as Festvox lays it out: each letter's phones, nine letters, and a part of speech."""
    folder = inputs.folder / "lts"
    if (folder / "lex.feats").exists():
        return folder
    entries = [(word.lower(), phones) for word, phones, *_ in read_lexicon(CMUDICT) if word.isalpha()]
    codes = {}
    coded = (
        [[codes.setdefault(item, len(codes)) for item in part] for part in side]
        for side in zip(*entries, strict=True)
    )
    lines = []
    for (word, phones), counts in zip(entries, align_letters(*coded), strict=True):
        letters, start = [*"000#", *word, *"#000"], 0
        for place, count in enumerate(counts or ()):
            said = "-".join(phones[start : start + count]) or "_epsilon_"
            lines.append(f"{said} {' '.join(letters[place : place + 9])} nil\n")
            start += count
    folder.mkdir(exist_ok=True)
    (folder / "lex.feats").write_text("".join(lines))
    return folder


def state_tables(inputs):
    """A folder with two tables and a track for each state that its file `states` lists."""
    folder = inputs.folder / "clustergen"
    if (folder / "states").exists():
        return folder
    folder.mkdir(exist_ok=True)
    units = {}
    for unit, utterance, start, _, end in inputs.catalogue():
        phone, number = unit.rsplit("_", 1)
        units.setdefault(phone, []).append((int(number), utterance, float(start), float(end)))
    states = []
    for phone in sorted(units, key=lambda phone: len(units[phone]))[PHONES_APART // 2 :: PHONES_APART]:
        for state, frames in enumerate(_states(inputs, phone, units[phone]), 1):
            lines, vectors = zip(*frames, strict=True)
            states.append(name := f"{phone}_{state}")
            write_track(folder / f"{name}.mcep", np.arange(len(lines)) * FRAME, np.array(vectors))
            for suffix, targets in ("feats", range(len(lines))), ("f0", [vector[0] for vector in vectors]):
                rows = (f"{target:.9g} {line}\n" for target, line in zip(targets, lines, strict=True))
                (folder / f"{name}.{suffix}").write_text("".join(rows))
    units_desc = (inputs.voice / "clunits/all.desc").read_text().rstrip().removesuffix(")")
    desc = units_desc + "".join(f"({name} float)\n" for name in PLACES.split()) + ")\n"
    (folder / "mcep.desc").write_text(desc.replace("cluster", "vector", 1))
    (folder / "f0.desc").write_text(desc.replace("cluster", "float", 1))
    (folder / "states").write_text("\n".join(states))
    return folder


def _states(inputs, phone, units):
    """For each of three states, each frame's features and its vector: F0, four cepstra around it, two slopes."""
    features, tracks, states = (
        (inputs.voice / f"feats/{phone}.feats").read_text().splitlines(),
        {},
        [[], [], []],
    )
    for number, utterance, start, end in units:
        if utterance not in tracks:
            tracks[utterance] = read_track(inputs.voice.parent / f"mcep/{utterance}.mcep")
        marks, cepstra = tracks[utterance].times, tracks[utterance].frames
        context, count = features[number].split(None, 1)[1], max(round((end - start) / FRAME), 3)
        for state, frames in zip(states, np.array_split(np.arange(count), 3), strict=True):
            for place, frame in enumerate(frames.tolist()):
                around = np.searchsorted(marks, start + FRAME * (frame + np.array([-3, -1, 1, 3])))
                around = around.clip(1, len(marks) - 1)
                near, f0 = cepstra[around], 1 / (marks[around[1]] - marks[around[1] - 1])
                size = len(frames)
                places = (
                    size * FRAME,
                    place / size,
                    place,
                    size - 1 - place,
                    frame / count,
                    frame,
                    count - 1 - frame,
                )
                line = f"{context} {' '.join(f'{number:g}' for number in places)}"
                state.append((line, [f0, *near.ravel(), *(near[2, :2] - near[1, :2])]))
    return states
