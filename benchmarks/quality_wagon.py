"""Our wagon's trees beside the Speech Tools', on held-out rows, as Markdown tables."""

import argparse
import lzma
import subprocess
from pathlib import Path

import numpy as np

from benchmarks.harness import Places
from benchmarks.wagon_inputs import Inputs, read_wagon_table
from voiceclust.formats.festival.est_matrix import read_matrix
from voiceclust.formats.festival.wagon_tree import read_tree


def build(inputs, name, *flags):
    """Our tree and wagon's, which is kept between runs."""
    trees = inputs.folder / f"quality/{name}.ours", inputs.folder / f"quality/{name}.wagon"
    done = trees[1].exists() and trees[1].stat().st_size
    for program, tree in zip((inputs.wagon, "wagon")[: 2 - bool(done)], trees, strict=False):
        subprocess.run([program, *map(str, flags), "-o", tree], check=True, capture_output=True)
    return trees


def divide(inputs, name, lines, is_held):
    paths = inputs.folder / f"quality/{name}.train", inputs.folder / f"quality/{name}.test"
    for path, wanted in zip(paths, (False, True), strict=True):
        path.write_text("".join(line for line, held in zip(lines, is_held, strict=True) if held == wanted))
    return paths


def last_tenth(inputs, name, data):
    lines = data.read_text().splitlines(keepends=True)
    return divide(inputs, name, lines, np.arange(len(lines)) >= 0.9 * len(lines))


def scores(inputs):
    """The real wagon_test scores both trees. It cannot score vectors, so there each program scores its own."""
    source, test = inputs.shared / "data/durations", inputs.folder / "quality/dur.test"
    test.write_bytes(lzma.decompress((source / "dur.test.xz").read_bytes()))
    rows = len(inputs.durations)
    tables = [("durations", source / "dur.desc", inputs.folder / "dur.train", test)]
    for name, (desc, data) in (
        ("lengths", inputs.three_classes(rows)),
        ("phones", inputs.phone_classes(rows)),
    ):
        tables.append((name, desc, *last_tenth(inputs, name, data)))
    print("| table | ours | wagon |\n|---|---|---|")
    for name, desc, train, test in tables:
        cells = []
        for tree in build(inputs, name, "-desc", desc, "-data", train, "-stop", 25):
            command = ["wagon_test", "-heap", "2000000", "-desc", desc, "-data", test, "-tree", tree]
            lines = subprocess.run(command, check=True, capture_output=True, text=True).stdout.splitlines()
            cells.append(" ".join(lines[-2:]).replace(";; ", ""))
        print(f"| {name} | {' | '.join(cells)} |")
    desc, data, track = inputs.vectors(5_000)
    train, test = last_tenth(inputs, "vectors", data)
    trees = build(inputs, "vectors", "-desc", desc, "-data", train, "-test", test, "-track", track)
    print(f"| vectors | {' | '.join(tree.read_text().splitlines()[-1][3:] for tree in trees)} |")


def distances(inputs, stop=20):
    """The mean distance from the units of every tenth utterance to the members of their leaves."""
    desc = inputs.voice / "clunits/all.desc"
    utterance_of = dict(unit[:2] for unit in inputs.catalogue())
    held = set(sorted(set(utterance_of.values()))[::10])
    sums, count, leaves = np.zeros(2), 0, np.zeros(2, int)
    for feats in sorted(inputs.voice.glob("feats/*.feats")):
        phone, lines = feats.stem, feats.read_text().splitlines(keepends=True)
        is_held = [utterance_of[f"{phone}_{line.split()[0]}"] in held for line in lines]
        if not any(is_held):
            continue
        train, test = divide(inputs, f"unit-{phone}", lines, is_held)
        matrix = inputs.voice / f"disttabs/{phone}.disttab"
        trees = build(
            inputs, f"unit-{phone}", "-desc", desc, "-data", train, "-distmatrix", matrix, "-stop", stop
        )
        table, between = read_wagon_table(desc, test).table, read_matrix(matrix)
        count += len(table)
        for side, saved in enumerate(map(read_tree, trees)):
            leaves[side] += len(saved.leaves)
            for unit, leaf in zip(table["occurid"].data, saved.route(table).tolist(), strict=True):
                sums[side] += between[unit, [int(member) for member, _ in saved.leaves[leaf][0]]].mean()
    print("\n| held-out units | ours | wagon | nearer by | our leaves | wagon's |\n|--:|--:|--:|--:|--:|--:|")
    means = " | ".join(f"{total / count:.3f}" for total in sums)
    print(f"| {count} | {means} | {1 - sums[0] / sums[1]:.1%} | {leaves[0]} | {leaves[1]} |")


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.quality_wagon", description=__doc__)
    parser.add_argument("--shared", type=Path, required=True, help="the folder of outside data and tools")
    parser.add_argument("--work", type=Path, required=True, help="a folder for inputs and outputs")
    options = parser.parse_args()
    inputs = Inputs(Places(options.shared.resolve(), options.work.resolve()))
    (inputs.folder / "quality").mkdir(exist_ok=True)
    scores(inputs)
    distances(inputs)


if __name__ == "__main__":
    main()
