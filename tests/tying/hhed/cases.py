"""Made-up inputs for HHEd. `recorded/` holds what the HHEd of HTS 2.3 alpha gave for them.

To record them again: python -m tests.tying.hhed.cases PATH/TO/HHEd
"""

import random
import shutil
import subprocess
import sys
import tempfile
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

RECORDED = Path(__file__).parent / "recorded"
PHONES = ("a", "e", "k", "r\\\\", "s")  # as HTK spells them: the fourth is X-SAMPA's r\
LABELS = [f"{left}-{centre}+{right}" for left in PHONES for centre in PHONES for right in PHONES]
HEADER = """~o <STREAMINFO> 2 2 1 <MSDINFO> 2 0 1 <VECSIZE> 3 <USER><DIAGC>
~v "varFloor1" <VARIANCE> 2 0.2 0.2
~t "t" <TRANSP> 3 0 1 0 0 0.6 0.4 0 0 0
"""
BY_STREAM = "TB 6 mgc_ {*.state[2].stream[1]}\nTB 6 lf0_ {*.state[2].stream[2]}"
WHOLE = "TB 12 s_ {*.state[2]}"
BY_PHONE = "\n".join(f"TB 6 s{n}_ {{(*-{phone[0]}*+*).state[2]}}" for n, phone in enumerate(PHONES))


class Case(NamedTuple):
    flags: str = "-p"
    config: str = ""
    trees: str = WHOLE
    outliers: int = 0


CASES = {
    "merging": Case(trees=BY_STREAM),
    "no-merging": Case(config="TREEMERGE = F"),
    "mdl-flag": Case("-p -i -m -a 0.5", "MDLFACTOR = 9\nMINLEAFOCC = 30", BY_STREAM),
    "mdl-setting": Case("", "APPLYMDL = T\nHHED: MDLFACTOR = 0.4\nMDLFACTOR = 9\nUSEPATTERN = T"),
    "factor-alone": Case("-p -a 0.1", "HEREST: APPLYMDL = T\nHMODEL: APPLYVFLOOR = F"),
    "weights-ignored": Case(config="IGNORESTRW = T"),
    "least-variance": Case(config="MINVAR = 0.5"),
    "no-floors": Case(config="APPLYVFLOOR = F\nMINVAR = 0.5\nMINLEAFOCC = 60"),
    "outliers": Case(outliers=80),
    "by-phone": Case("", trees=BY_PHONE),
    "by-pattern": Case(trees=BY_PHONE),
}


def write_case(folder, case, seed=0):
    """Write the inputs, and give the arguments of the call. Half of the contexts are seen."""
    draw = random.Random(seed).random  # the one method whose sequence Python keeps the same
    effects = {(place, phone): draw() for place in range(3) for phone in PHONES}
    seen, models, stats = [label for label in LABELS if draw() < 0.5], [], []
    for number, label in enumerate(seen, 1):
        left, centre, right = (effects[each] for each in enumerate(label.replace("+", "-").split("-")))
        means = f"{3 * left + centre + draw():.3f} {2 * right * centre + draw():.3f}"
        variances = (
            f"{draw() / 2:.3f} {-2e-10 if draw() < 0.2 else draw():.3g}"  # as HERest leaves them unfloored
        )
        voiced = round(0.05 + 0.9 * centre * draw(), 3)
        models.append(
            f'~h "{label}" <BEGINHMM> <NUMSTATES> 3 <STATE> 2 <SWEIGHTS> 2 1 0.5\n'
            f"<STREAM> 1 <MEAN> 2 {means} <VARIANCE> 2 {variances}\n"
            f"<STREAM> 2 <NUMMIXES> 2 <MIXTURE> 1 {voiced} <MEAN> 1 {5 + right * draw():.3f} <VARIANCE> 1 0.01\n"
            f'<MIXTURE> 2 {1 - voiced:.3f} <MEAN> 0 <VARIANCE> 0 ~t "t" <ENDHMM>\n'
        )
        stats.append(f'{number} "{label}" 1 {5 + 30 * draw():.3f}\n')
    classes = [members for size in (1, 2, 3) for members in combinations(PHONES, size)]
    questions = [
        f'QS "{place}{number}" {{{",".join(form.format(phone) for phone in members)}}}'
        for place, form in {"L": "{}-*", "C": "*-{}+*", "R": "*+{}"}.items()
        for number, members in enumerate(classes)
    ]
    files = {
        "untied.mmf": HEADER + "".join(models),
        "stats": "".join(stats),
        "list": "\n".join(seen),
        "config": case.config,
        "tie.hed": "\n".join([f'RO {case.outliers} "stats"', *questions, case.trees, 'ST "trees.inf"']),
    }
    for name, text in files.items():
        (folder / name).write_text(text + "\n")
    # HHEd reads a backslash in a question only with -r.
    return f"{case.flags} -r 1 -B -C config -H untied.mmf -w tied.mmf tie.hed list".split()


def record(hhed):
    RECORDED.mkdir(exist_ok=True)
    for name, case in CASES.items():
        with tempfile.TemporaryDirectory() as temporary:
            folder = Path(temporary)
            subprocess.run([hhed, *write_case(folder, case)], cwd=folder, check=True)
            shutil.copy(folder / "trees.inf", RECORDED / f"{name}.inf")
            shutil.copy(folder / "tied.mmf", RECORDED / f"{name}.mmf")
            if name == "merging":  # the demo's step to two Gaussians
                (folder / "two.hed").write_text("MU +1 {*.state[2].stream[1-2].mix}\n")
                command = [
                    hhed,
                    "-B",
                    "-H",
                    "tied.mmf",
                    "-w",
                    RECORDED / "two-gaussians.mmf",
                    "two.hed",
                    "list",
                ]
                subprocess.run(command, cwd=folder, check=True)


if __name__ == "__main__":
    record(Path(sys.argv[1]).resolve())
