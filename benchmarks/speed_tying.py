"""hhed, questions and tie.

HHEd cannot be installed without registering, so it is no peer here. It took 66 s for the tree of 38,765
contexts on a machine where wagon took 12.6 s for the duration table at -stop 25.
"""

import shutil
from functools import partial

import numpy as np

from benchmarks.harness import Job, voiceclust
from benchmarks.speed_units import inputs
from voiceclust.formats.htk.hts_questions import answer_questions, read_questions
from voiceclust.formats.mmf.macros import Item
from voiceclust.formats.mmf.model_set import NONE, ModelSet
from voiceclust.formats.mmf.writer import write_mmf
from voiceclust.signal.cache import cache_folder
from voiceclust.trees.criteria.gaussian import Streams
from voiceclust.tying.clustering import tie_states
from voiceclust.tying.hhed import hhed
from voiceclust.tying.questions import make_questions
from voiceclust.tying.tie import tie


def large_case(shared, folder, copies=1):
    """The large statistics as HHEd's inputs. Further copies have new names and slightly other means."""
    if (folder / "mgc.hed").exists():
        return folder
    folder.mkdir(parents=True, exist_ok=True)
    case, random = np.load(shared / "data/hts/large/state2.npz"), np.random.default_rng(0)
    labels = [label.decode() + f"/K:{n}" * (n > 0) for n in range(copies) for label in case["labels"]]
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
    (folder / "mgc.cnf").write_text("MINLEAFOCC = 10\n")
    questions = (shared / "data/hts/questions/en_hts_qst001.hed").read_text()
    (folder / "mgc.hed").write_text(
        f'RO 0 "cmp.stats"\n{questions}\nTB 0 mgc_s2_ {{*.state[2]}}\nST "mgc.inf"\n'
    )
    return folder


def large_tree(shared):
    """Matching the questions and growing the tree, from arrays: no model file is read or written."""
    case = np.load(shared / "data/hts/large/state2.npz")
    labels, streams = (
        [label.decode() for label in case["labels"]],
        Streams((75,), (False,), case["variance_floor"]),
    )
    occupancy, parameters = case["occupancy"], np.hstack([case["mean"], case["variance"]])

    def match_and_grow():
        questions = read_questions(shared / "data/hts/questions/en_hts_qst001.hed", labels)
        tie_states(streams, streams.statistics(occupancy, parameters), answer_questions(questions, labels))

    return Job("hhed, its tree alone, matching included", function=match_and_grow)


def hhed_job(name, folder):
    flags = "-B -p -i -m -a 1.0 -C mgc.cnf -H untied_cmp.bin.mmf -w tied.mmf mgc.hed full.list".split()  # noqa: SIM905
    options = {"models": ["untied_cmp.bin.mmf"], "output": "tied.mmf", "configs": ["mgc.cnf"]}
    function = partial(hhed, "mgc.hed", "full.list", binary=True, mdl_factor=1, **options)
    return Job(f"hhed, {name}", voiceclust("hhed", *flags), function, cwd=folder)


def corpus_jobs(name, corpus, only, work):
    listed = ["--only", only] if only else []
    yield Job(
        f"questions, {name}",
        voiceclust("questions", corpus, *listed, "-o", work / "questions.hed"),
        partial(make_questions, corpus, work / "questions.hed", only=only),
    )
    yield Job(
        f"tie, {name}, analysis included",
        voiceclust("tie", corpus, *listed, "-o", work / "voice.htsvoice"),
        None if only else partial(tie, corpus, work / "voice.htsvoice"),
        before=partial(shutil.rmtree, cache_folder() / "frames", ignore_errors=True),
    )


def jobs(places, size):
    work = places.work / "tying"
    if size == "small":
        if not (work / "small").exists():
            shutil.copytree(places.shared / "data/hts/small", work / "small", copy_function=shutil.copyfile)
            (work / "small").chmod(0o755)
        yield hhed_job("five trees of 305 contexts", work / "small")
        yield from corpus_jobs("11 minutes of English", places.shared / "data/ljspeech/lj100", None, work)
    elif size == "usual":
        yield hhed_job("a tree of 38,765 contexts", large_case(places.shared, work / "large"))
        yield large_tree(places.shared)
        russian = places.russian()
        yield from corpus_jobs("88 minutes of Russian", russian, russian / "etc/train.data", work)
    else:
        yield hhed_job("a tree of 387,650 contexts", large_case(places.shared, work / "tenfold", 10))
        (work / "lists").mkdir(exist_ok=True)
        corpus, train, _ = inputs(places, size, work / "lists")
        yield from corpus_jobs("15 hours of Russian", corpus, train, work)
