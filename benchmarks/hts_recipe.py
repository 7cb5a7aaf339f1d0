"""Train a voice with the real HTS tools, once with HHEd and once with `voiceclust hhed` in its place.

The steps are those of the HTS demo, on 36 utterances of LJ Speech: monophones, full contexts, cluster,
re-estimate, untie, cluster again, unseen models (with one Gaussian and with two), generate, convert.
"""

import re
import shutil
import struct
import subprocess
import time
from pathlib import Path

import numpy as np
import soundfile
import soxr

from benchmarks.harness import benchmark_parser, places_from, voiceclust
from voiceclust.formats.hts_trees import read_trees
from voiceclust.signal.libraries import world

TRAINING, HELD_OUT = 36, 6  # utterances
RATE, SHIFT, ORDER = 16000, 80, 12
UNVOICED = -1e10  # HTS's mark for it
STATES = range(2, 7)
SPECTRUM = 3 * (ORDER + 1)
WINDOWS = ([1.0], [-0.5, 0.0, 0.5], [1.0, -2.0, 1.0])
# For each kind of tree: its models, their states, its streams, its least occupancy, and its threshold without MDL.
KINDS = {
    "mgc": ("cmp", STATES, ".stream[1]", 10, 300),
    "lf0": ("cmp", STATES, ".stream[2-4]", 10, 50),
    "dur": ("dur", [2], ".stream[1-5]", 5, 30),
}
SETS = ("cmp", "dur")


def observations(path):
    """(frames, 3 * (ORDER + 1) + 3): mel-cepstra and log F0, each with two orders of deltas."""
    samples, rate = soundfile.read(path)
    samples, period = soxr.resample(samples, rate, RATE), 1000 * SHIFT / RATE
    f0, times = world().dio(samples, RATE, f0_floor=100, f0_ceil=450, frame_period=period)
    cepstra = world().code_spectral_envelope(world().cheaptrick(samples, f0, times, RATE), RATE, ORDER + 1)
    streams = []
    for static in (cepstra, np.log(np.where(f0 > 0, f0, np.nan))[:, None]):
        edged = np.pad(static, ((1, 1), (0, 0)), "edge")
        streams += [static, (edged[2:] - edged[:-2]) / 2, edged[2:] - 2 * static + edged[:-2]]
    return np.nan_to_num(np.hstack(streams), nan=UNVOICED)


def prototype():
    def gaussian(size):
        return f"<MEAN> {size} {'0 ' * size}<VARIANCE> {size} {'1 ' * size}"

    pitch = f"<NUMMIXES> 2 <MIXTURE> 1 0.5 {gaussian(1)} <MIXTURE> 2 0.5 {gaussian(0)}"
    state = f"<STREAM> 1 {gaussian(SPECTRUM)}\n" + "".join(f"<STREAM> {n} {pitch}\n" for n in (2, 3, 4))
    transitions = np.diag([0.0, *[0.6] * 5, 0.0]) + np.diag([1.0, *[0.4] * 5], 1)
    return (
        f"~o <VECSIZE> {SPECTRUM + 3} <USER> <DIAGC> <MSDINFO> 4 0 1 1 1 <STREAMINFO> 4 {SPECTRUM} 1 1 1\n"
        "<BEGINHMM> <NUMSTATES> 7\n"
        + "".join(f"<STATE> {number} {state}" for number in STATES)
        + f"<TRANSP> 7 {' '.join(map(str, transitions.ravel()))}\n<ENDHMM>\n"
    )


def write_lines(path, lines):
    path.write_text("".join(f"{line}\n" for line in lines))


def centre(label):
    return label.partition("-")[2].partition("+")[0]


def prepare_data(corpus, folder):
    """Features, labels, lists, questions and configuration."""
    from voiceclust import make_questions, write_full_context_labels

    recordings = sorted(corpus.glob("*.flac"))
    training = [path for place, path in enumerate(recordings) if place % 5 != 4][:TRAINING]
    held_out = recordings[4::5][:HELD_OUT]
    names = [path.stem for path in training + held_out]
    write_full_context_labels(corpus, folder / "full", only=names)
    make_questions(corpus, folder / "questions.hed", only=names)
    (folder / "mono").mkdir(exist_ok=True)
    contexts = {}
    for path in training + held_out:
        rows = observations(path).astype("<f4")
        header = struct.pack("<iihh", len(rows), 10**7 * SHIFT // RATE, 4 * rows.shape[1], 9)  # 9 is USER
        (folder / f"{path.stem}.cmp").write_bytes(header + rows.tobytes())
        lines = [line.split() for line in (folder / f"full/{path.stem}.lab").read_text().splitlines()]
        write_lines(folder / f"mono/{path.stem}.lab", (f"{a} {b} {centre(label)}" for a, b, label in lines))
        contexts[path] = [label for *_, label in lines]
    seen = sorted({label for path in training for label in contexts[path]})
    write_lines(folder / "full.list", seen)
    write_lines(folder / "all.list", sorted({label for labels in contexts.values() for label in labels}))
    write_lines(folder / "mono.list", sorted(set(map(centre, seen))))
    write_lines(folder / "train.scp", (f"{path.stem}.cmp" for path in training))
    write_lines(folder / "held_out.scp", (f"{path.stem}.cmp" for path in held_out))
    write_lines(folder / "generate.scp", (f"full/{path.stem}.lab" for path in held_out))
    (folder / "proto").write_text(prototype())
    for number, window in enumerate(WINDOWS, 1):
        write_lines(folder / f"win{number}", [" ".join(map(str, [len(window), *window]))])
    common = [
        "NATURALREADORDER = T",
        "NATURALWRITEORDER = T",
        "APPLYVFLOOR = T",
        "MAXSTDDEVCOEF = 10",
        "MINDUR = 5",
    ]
    floors = ['VFLOORSCALESTR = "Vector 4 0.01 0.01 0.01 0.01"', "DURVARFLOORPERCENTILE = 1.0"]
    write_lines(folder / "trn.cnf", [*common, *floors, "APPLYDURVARFLOOR = T"])
    write_lines(
        folder / "nvf.cnf", ["APPLYVFLOOR = F", "DURVARFLOORPERCENTILE = 0.0", "APPLYDURVARFLOOR = F"]
    )
    windows = "StrVec 3 win1 win2 win3"
    generation = [
        'PDFSTRSIZE = "IntVec 2 1 3"',
        f'PDFSTRORDER = "IntVec 2 {ORDER + 1} 1"',
        'PDFSTREXT = "StrVec 2 mgc lf0"',
        f'WINFN = "{windows} {windows}"',
        "WINDIR = .",
    ]
    write_lines(folder / "syn.cnf", common + generation)


class Recipe:
    """The steps, run in one folder. The models stand in cmp.mmf and dur.mmf, which each step edits."""

    def __init__(self, hts, folder, hhed):
        self.hts, self.folder, self.hhed = hts, folder, hhed
        self.clustering_seconds = 0.0

    def run(self, command, arguments):
        done = subprocess.run(
            [*map(str, command), *arguments.split()], cwd=self.folder, capture_output=True, text=True
        )
        if done.returncode:
            raise SystemExit(f"{command} {arguments} failed:\n{done.stdout[-1000:]}{done.stderr[-1000:]}")
        return done.stdout

    def edit(self, models, script, *, flags="", listed="full.list", output=None, hhed=None):
        write_lines(self.folder / "edit.hed", script)
        files = f"-H {models}.mmf -w {output or models}.mmf edit.hed {listed}"
        self.run(hhed or self.hhed, f"-A -B -C trn.cnf -D -T 1 -p -i {flags} {files}")

    def herest(self, arguments):
        """The log likelihood per frame of the models that it was given."""
        printed = self.run([self.hts / "HERest"], f"-B -C trn.cnf -T 1 -m 1 -t 1500 100 5000 {arguments}")
        return float(re.findall(r"average log prob per frame = (\S+)", printed)[-1])

    def reestimate(self, flags="-w 3", kind="full"):
        models = "-H cmp.mmf -N dur.mmf -M . -R ."
        return self.herest(f"-S train.scp -L {kind} -u mvwdmv {flags} {models} {kind}.list {kind}.list")

    def start(self):
        """From a flat start to one untied model a context."""
        self.run([self.hts / "HCompV"], "-C trn.cnf -S train.scp -m -M . -o average proto")
        header, _, model = (self.folder / "average").read_text().partition('~h "average"')
        phones = (self.folder / "mono.list").read_text().split()
        floors = (self.folder / "vFloors").read_text()
        write_lines(self.folder / "cmp.mmf", [header, floors, *(f'~h "{phone}"{model}' for phone in phones)])
        for _ in range(4):  # ordinary HMMs first; -g then gives each state's durations
            self.herest("-S train.scp -L mono -u tmvw -w 3 -H cmp.mmf -M . mono.list")
        self.herest("-S train.scp -L mono -u tmvw -w 3 -H cmp.mmf -M . -g dur.mmf mono.list")
        self.reestimate(kind="mono")
        for models in SETS:
            ties = [f"TI T_{phone} {{*-{phone}+*.transP}}" for phone in phones]
            self.edit(models, ['CL "full.list"', *ties], listed="mono.list")
        self.gather_statistics()

    def gather_statistics(self):
        self.reestimate("-C nvf.cnf -s cmp.stats -w 0.0")
        rows = [line.split() for line in (self.folder / "cmp.stats").read_text().splitlines()]
        write_lines(self.folder / "dur.stats", (" ".join([*row[:3], row[2]]) for row in rows))

    def cluster(self, mdl, merge="T"):
        questions, start = (self.folder / "questions.hed").read_text(), time.perf_counter()
        for kind, (models, states, streams, occupancy, threshold) in KINDS.items():
            write_lines(self.folder / "kind.cnf", [f"MINLEAFOCC = {occupancy}", f"TREEMERGE = {merge}"])
            trees = [f"TB {0 if mdl else threshold} {kind}_s{n}_ {{*.state[{n}]{streams}}}" for n in states]
            script = [f'RO 0 "{models}.stats"', "TR 0", questions, "TR 3", *trees, f'ST "{kind}.inf"']
            self.edit(models, script, flags="-C kind.cnf -r 1 -m -a 1.0" if mdl else "-C kind.cnf -r 1")
        self.clustering_seconds += time.perf_counter() - start

    def untie(self):
        self.edit("cmp", [f"UT {{*.state[{n}].stream[{s}]}}" for n in STATES for s in (1, 2, 3, 4)])
        self.edit("dur", ["UT {*.state[2]}"])

    def held_out_likelihood(self, cmp, unseen_hhed):
        """Makes the unseen models, all_cmp.mmf and all_dur.mmf, and scores utterances that need them."""
        for models, source in (("cmp", cmp), ("dur", "dur")):
            trees = [f'LT "{kind}.inf"' for kind in KINDS if KINDS[kind][0] == models]
            script = ["TR 2", *trees, 'AU "all.list"', f'CO "{models}.tied"']
            self.edit(source, script, output=f"all_{models}", hhed=unseen_hhed)
        (self.folder / "unused").mkdir(exist_ok=True)
        models = "-H all_cmp.mmf -N all_dur.mmf -M unused -R unused cmp.tied dur.tied"
        return self.herest(f"-S held_out.scp -L full -u m {models}")

    def generate(self):
        """The frames of the held-out sentences' spectra."""
        (self.folder / "generated").mkdir(exist_ok=True)
        models = "-H all_cmp.mmf -N all_dur.mmf -M generated cmp.tied dur.tied"
        self.run([self.hts / "HMGenS"], f"-B -C syn.cnf -S generate.scp -c 0 {models}")
        return np.concatenate(
            [np.fromfile(path, "<f4") for path in sorted(self.folder.glob("generated/*.mgc"))]
        )

    def convert(self):
        """The bytes of distributions for hts_engine."""
        for kind, (models, *_) in KINDS.items():
            (self.folder / kind).mkdir(exist_ok=True)
            self.edit(models, [f'LT "{kind}.inf"', f'CT "{kind}"', f'CM "{kind}"'], output="unused/models")
        return sum(path.stat().st_size for path in self.folder.glob("*/pdf.*"))

    def leaves(self):
        trees = [tree for kind in KINDS for tree in read_trees(self.folder / f"{kind}.inf")]
        return sum(len(set(tree.names) - {""}) for tree in trees)

    def finish(self, mdl, unseen_hhed):
        """From the untied models on: the figures by name, and the generated spectra."""
        figures = {}
        self.cluster(mdl)
        figures["tied states, first clustering"] = self.leaves()
        figures["log likelihood a frame, clustered"] = self.reestimate()
        self.untie()
        self.gather_statistics()
        self.cluster(mdl, merge="F")  # HHEd's CM crashes on merged leaves, its own too
        figures["tied states, second clustering"] = self.leaves()
        figures["log likelihood a frame, clustered again"] = self.reestimate()
        self.edit("cmp", ["MU +1 {*.state[2-6].stream[1-4].mix}"], output="two")
        figures["held out, two Gaussians"] = self.held_out_likelihood("two", unseen_hhed)
        figures["held out"] = self.held_out_likelihood("cmp", unseen_hhed)
        spectra = self.generate()
        figures["generated frames"] = len(spectra) // (ORDER + 1)
        figures["bytes converted for hts_engine"] = self.convert()
        figures["seconds of clustering"] = round(self.clustering_seconds, 1)
        return figures, spectra


def main():
    parser = benchmark_parser(__doc__)
    parser.add_argument(
        "--hts", type=Path, required=True, help="the folder of HHEd, HERest, HCompV and HMGenS"
    )
    parser.add_argument("--stop", nargs="+", choices=["mdl", "threshold"], default=["mdl", "threshold"])
    options = parser.parse_args()
    places, hts = places_from(options), options.hts.resolve()
    work, real = places.work / "hts-recipe", [hts / "HHEd"]
    if not (work / "start/dur.stats").exists():
        prepare_data(places.shared / "data/ljspeech/lj100", work / "start")
        Recipe(hts, work / "start", real).start()
    # With --real-hhed the unseen models would be HHEd's, so that step goes without it.
    editors = {"HHEd": (real, real), "ours": (voiceclust("hhed", "--real-hhed", *real), voiceclust("hhed"))}
    for stop in options.stop:
        results = []
        for name, (hhed, unseen_hhed) in editors.items():
            folder = work / f"{stop}-{name}"
            shutil.rmtree(folder, ignore_errors=True)
            shutil.copytree(work / "start", folder)
            results.append(Recipe(hts, folder, hhed).finish(stop == "mdl", unseen_hhed))
        (theirs, their_spectra), (ours, our_spectra) = results
        print(f"\n| stopping by {stop} | HHEd | voiceclust hhed |\n|---|--:|--:|")
        for figure in theirs:
            print(f"| {figure} | {theirs[figure]} | {ours[figure]} |")
        if len(our_spectra) == len(their_spectra):
            print(
                f"\nGenerated mel-cepstra differ by at most {np.abs(our_spectra - their_spectra).max():.2g}"
            )


if __name__ == "__main__":
    main()
