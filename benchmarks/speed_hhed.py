"""hhed, beside Kaldi's build-tree and HTS's HHEd, where those are on the PATH."""

import shutil
from dataclasses import replace
from functools import partial

import numpy as np

from benchmarks.harness import Job, voiceclust
from benchmarks.kaldi_tree import kaldi_command
from voiceclust.formats.mmf.model_set import NONE, Item, ModelSet
from voiceclust.formats.mmf.writer import write_mmf
from voiceclust.tying.hhed import hhed

ARGUMENTS = "-B -p -i -m -a 1.0 -C mgc.cnf -H untied_cmp.bin.mmf -w tied.mmf mgc.hed full.list"
LARGE_LEAVES = 547  # where MDL stops the large tree


def large_case(shared, folder, copies=1):
    """The large statistics as HHEd's inputs. Further copies have new names and slightly other means."""
    if (folder / "mgc.hed").exists():
        return folder
    folder.mkdir(parents=True, exist_ok=True)
    case, random = np.load(shared / "data/hts/large/state2.npz"), np.random.default_rng(0)
    suffixes = ["", *(f"/K:{copy}" for copy in range(1, copies))]
    labels = [label.decode() + suffix for suffix in suffixes for label in case["labels"]]
    rows = np.tile(np.hstack([case["mean"], case["variance"]]), (copies, 1))
    later = rows[len(labels) // copies :, :75]
    later += random.standard_normal(later.shape, np.float32) * case["mean"].std(axis=0) / 2
    models = ModelSet([Item("STREAMINFO", (1, 75)), Item("VECSIZE", (75,)), Item("USER")], [75], [False])
    models.floors["varFloor1"] = case["variance_floor"]
    states = models.states.add(np.column_stack([models.pdfs[0].add(rows), np.full(len(rows), NONE)]))
    transitions = models.transition_pool(1).add(np.array([[0, 1, 0, 0, 0.6, 0.4, 0, 0, 0]]), ["trP"])
    models.add_models(labels, states[:, None], np.repeat(transitions, len(labels)))
    write_mmf(folder / "untied_cmp.bin.mmf", models, byte_order="<")
    counts = zip(labels, np.tile(case["occupancy"], copies).tolist(), strict=True)
    (folder / "cmp.stats").write_text(
        "".join(f'{n} "{name}" 1 {g}\n' for n, (name, g) in enumerate(counts, 1))
    )
    (folder / "full.list").write_text("\n".join(labels))
    (folder / "mgc.cnf").write_text("MINLEAFOCC = 10\nNATURALREADORDER = T\n")
    questions = (shared / "data/hts/questions/en_hts_qst001.hed").read_text()
    (folder / "mgc.hed").write_text(
        f'RO 0 "cmp.stats"\n{questions}\nTB 0 mgc_s2_ {{*.state[2]}}\nST "mgc.inf"\n'
    )
    return folder


def hhed_job(name, folder):
    options = {"models": ["untied_cmp.bin.mmf"], "output": "tied.mmf", "configs": ["mgc.cnf"]}
    function = partial(
        hhed, "mgc.hed", "full.list", binary=True, mdl=True, ignore_stream_weights=True, **options
    )
    return Job(f"hhed, {name}", voiceclust("hhed", *ARGUMENTS.split()), function, cwd=folder)


def beside_hhed(job):
    """With HHEd as the peer, in its faster mode, if it is there."""
    real = shutil.which("HHEd")
    return replace(job, peer_name="HHEd -r 1", peer=[real, "-r", "1", *ARGUMENTS.split()]) if real else job


def jobs(places, size):
    work = places.work / "hhed"
    if size == "small":
        if not (work / "small").exists():
            shutil.copytree(places.shared / "data/hts/small", work / "small", copy_function=shutil.copyfile)
            (work / "small").chmod(0o755)
        yield beside_hhed(hhed_job("five trees of 305 contexts", work / "small"))
    elif size == "usual":
        job = hhed_job("a tree of 38,765 contexts", large_case(places.shared, work / "large"))
        yield beside_hhed(job)
        if build_tree := shutil.which("build-tree"):
            peer = kaldi_command(build_tree, places.shared, work / "large", LARGE_LEAVES)
            yield replace(job, peer_name="Kaldi's build-tree", peer=peer)
    else:
        yield hhed_job("a tree of 387,650 contexts", large_case(places.shared, work / "tenfold", 10))
