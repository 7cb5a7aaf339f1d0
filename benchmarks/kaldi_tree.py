"""The large clustering case as inputs for Kaldi's build-tree, in Kaldi's binary form.

Kaldi asks whether a key's value is in a set. Each field of the labels becomes a key, and each HTS question
that depends on one field becomes a set of that field's values.
"""

import re
import struct

import numpy as np

from voiceclust.formats.htk.hts_questions import answer_questions, read_questions

CENTRE_PHONE = 2  # its key
STATE = -1  # Kaldi's key for a state's place in its model
_SEPARATOR = re.compile(r"/[A-J]:|[\^+=@_&#$!;|]|-(?![LH]%)")  # but not the dash of a tone such as L-H%


def kaldi_command(build_tree, shared, folder, leaves):
    """The command that grows a tree of so many leaves, to be run in `folder`."""
    if not (folder / "kaldi.topo").exists():
        _write_inputs(shared, folder)
    options = f"--max-leaves={leaves} --thresh=0 --cluster-thresh=0 --round-num-leaves=false"
    window = f"--context-width=5 --central-position={CENTRE_PHONE}"
    files = "kaldi.stats kaldi.roots kaldi.questions kaldi.topo kaldi.tree"
    return [build_tree, *f"{options} {window} {files}".split()]


def _write_inputs(shared, folder):
    case = np.load(shared / "data/hts/large/state2.npz")
    labels = [label.decode() for label in case["labels"]]
    fields = np.array([_SEPARATOR.split(label) for label in labels]).T
    values = np.array([np.unique(field, return_inverse=True)[1] + 1 for field in fields])  # (keys, contexts)
    questions = read_questions(shared / "data/hts/questions/en_hts_qst001.hed", labels)
    answers = np.unpackbits(answer_questions(questions, labels).bits, axis=1, count=len(labels)).view(bool)
    (folder / "kaldi.questions").write_text(_questions(values, answers))
    (folder / "kaldi.stats").write_bytes(b"".join(_statistics(values, case)))
    phones = " ".join(map(str, np.unique(values[CENTRE_PHONE])))
    (folder / "kaldi.roots").write_text(f"shared split {phones}\n")
    states = "<State> 0 <PdfClass> 0 <Transition> 0 0.6 <Transition> 1 0.4 </State> <State> 1 </State>"
    (folder / "kaldi.topo").write_text(
        f"<Topology> <TopologyEntry> <ForPhones> {phones} </ForPhones> {states} </TopologyEntry> </Topology>\n"
    )


def _questions(values, answers):
    sets = {key: set() for key in range(len(values))}
    for is_yes in answers[answers.any(axis=1) & ~answers.all(axis=1)]:
        for key, column in enumerate(values):
            has_yes = np.bincount(column[is_yes], minlength=column.max() + 1) > 0
            if np.array_equal(has_yes[column], is_yes):
                sets[key].add(tuple(np.flatnonzero(has_yes)))
                break
    text = "<Questions>\n"
    for key, members in sets.items():
        listed = "".join(f"[ {' '.join(map(str, each))} ]\n" for each in sorted(members))
        no_refining = "<RefineClustersOptions> 0 2 </RefineClustersOptions>"
        text += f"<Key> {key} <QuestionsForKey> {len(members)}\n{listed}{no_refining} </QuestionsForKey>\n"
    return text + "</Questions>\n"


def _statistics(values, case):
    # A number follows a byte that gives its size, negated for an unsigned one.
    yield b"\0BBTS " + struct.pack("<bI", -4, values.shape[1])
    floor = float(case["variance_floor"].min())  # Kaldi has one for all dimensions
    means, variances = case["mean"].astype(float), case["variance"].astype(float)
    for row, frames, mean, variance in zip(
        values.T.tolist(), case["occupancy"], means, variances, strict=True
    ):
        pairs = [(STATE, 0), *enumerate(row)]
        yield b"EV " + struct.pack("<bI", -4, len(pairs))
        yield b"".join(struct.pack("<bibi", 4, key, 4, value) for key, value in pairs)
        yield b"TGCL " + struct.pack("<bdbd", 8, frames, 8, floor)
        yield b"DM " + struct.pack("<bibi", 4, 2, 4, len(mean))
        yield (frames * np.array([mean, variance + mean**2])).astype("<f8").tobytes()
