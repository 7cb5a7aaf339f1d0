"""Tables for the wagon benchmarks, made from the Russian corpus and kept between runs."""

import compileall
import lzma
import subprocess
from functools import cached_property
from pathlib import Path

import numpy as np

import voiceclust
from voiceclust.formats.festival.est_track import read_track, write_track
from voiceclust.formats.tables.wagon_table import read_description, read_rows, write_wagon_table
from voiceclust.tabular.wagon.estdir import make_estdir
from voiceclust.trees.table import Column, Table


def read_wagon_table(desc, data):
    return read_rows(data, read_description(desc))


class Inputs:
    """Each table is a pair of paths: its description and its data."""

    def __init__(self, places):
        self.shared, self.folder = places.shared, places.work / "wagon"
        self.folder.mkdir(parents=True, exist_ok=True)
        compileall.compile_dir(Path(voiceclust.__file__).parent, quiet=2)  # as installing it does
        self.wagon = make_estdir(self.folder / "estdir").folder / "bin/wagon"

    @cached_property
    def voice(self):
        """The voice that Festival builds with our wagon. Its tables and distances are Festival's own."""
        folder = self.folder / "clunits"
        if not (folder / "stages.tsv").exists():
            script = self.shared / "tools/festival-build"
            subprocess.run(["env", f"WAGON={self.wagon}", "bash", script, "clunits", folder], check=True)
        return folder / "festival"

    def catalogue(self):
        """Each unit's name, utterance, start, middle and end. Lines named 0_0 only fill gaps."""
        text = (self.voice / "clunits/msu_ru_nsh.catalogue").read_text().split("EST_Header_End\n")[1]
        return [line.split() for line in text.splitlines() if not line.startswith("0_")]

    @cached_property
    def durations(self):
        source, data = self.shared / "data/durations", self.folder / "dur.train"
        if not data.exists():
            data.write_bytes(lzma.decompress((source / "dur.train.xz").read_bytes()))
        return read_wagon_table(source / "dur.desc", data).table

    def _kept(self, name, make, kinds=None):
        desc, data = self.folder / f"{name}.desc", self.folder / f"{name}.data"
        if not data.exists():
            write_wagon_table(make(), desc, data, kinds=kinds or {})
        return desc, data

    def _durations(self, rows):
        """More rows than the corpus has are its rows again, with durations a little changed."""
        table = self.durations.take(np.arange(rows) % len(self.durations))
        noise = (
            np.random.default_rng(0).integers(-9, 10, rows) / 1000 * (np.arange(rows) >= len(self.durations))
        )
        seconds = Column.numeric(
            "segment_duration", (table.columns[0].data + noise).round(3).astype(np.float32)
        )
        return Table([seconds, *table.columns[1:]])

    def numbers(self, rows):
        return self._kept(f"durations-{rows}", lambda: self._durations(rows))

    def later_numbers(self, rows):
        return self._kept(f"later-{rows}", lambda: self.durations.take(slice(-rows, None)))

    def three_classes(self, rows):
        def make():
            seconds, *features = self._durations(rows).columns
            labels = np.array(["short", "mid", "long"])[np.searchsorted([0.065, 0.105], seconds.data)]
            return Table([Column.categorical("length", labels.tolist()), *features])

        return self._kept(f"lengths-{rows}", make)

    def phone_classes(self, rows):
        """The phone, of 50, from its context and its duration."""

        def make():
            table = self._durations(rows)
            return table.select(
                ["name", *(n for n in table.names if n != "name" and not n.startswith("ph_"))]
            )

        return self._kept(f"phones-{rows}", make)

    def real_valued(self, rows):
        """Synthetic: 20 normal columns, of which eight matter."""

        def make():
            random = np.random.default_rng(0)
            x = random.normal(size=(20, rows)).round(5).astype(np.float32)
            y = np.sin(2 * x[0]) + x[1] * x[2] + 0.3 * x[3:8].sum(axis=0) + 0.3 * random.normal(size=rows)
            features = (Column.numeric(f"x{number}", column) for number, column in enumerate(x))
            return Table([Column.numeric("y", y.astype(np.float32)), *features])

        return self._kept(f"real-{rows}", make)

    def many_values(self, rows):
        """Durations with a synthetic column of up to 20,000 words, a few of them common."""

        def make():
            random, table = np.random.default_rng(0), self._durations(rows)
            words = np.where(np.arange(rows) < 20_000, np.arange(rows), random.zipf(1.3, rows) % 20_000)
            words = random.permutation(words)
            seconds = (table.columns[0].data + 0.02 * (words % 3)).round(3).astype(np.float32)
            labels = Column.categorical("word", [f"w{word}" for word in words])
            return Table([Column.numeric("segment_duration", seconds), labels, *table.columns[1:12]])

        return self._kept(f"words-{rows}", make)

    def vectors(self, rows):
        """Units' features, and a track of 50 channels: four cepstra, and the lengths of two halves."""
        track = self.folder / f"vectors-{rows}.track"

        def make():
            features = {path.stem: path.read_text().splitlines() for path in self.voice.glob("feats/*.feats")}
            lines, frames, tracks = [], [], {}
            for unit, utterance, *times in self.catalogue()[:rows]:
                (phone, number), (start, middle, end) = unit.rsplit("_", 1), map(float, times)
                if utterance not in tracks:
                    tracks[utterance] = read_track(self.voice.parent / f"mcep/{utterance}.mcep")
                places = np.searchsorted(tracks[utterance].times, np.linspace(start, end, 6)[1:-1])
                cepstra = tracks[utterance].frames.take(places, axis=0, mode="clip")
                frames.append([*cepstra.ravel(), middle - start, end - middle])
                lines.append(f"{len(lines)} {features[phone][int(number)].split(None, 1)[1]}\n")
            write_track(track, np.arange(len(frames)) * 0.005, np.array(frames))
            (self.folder / "units.feats").write_text("".join(lines))
            # All 50 features, as a clustergen voice has; the clunits voice ignores 14 of them.
            desc = self.folder / "units.desc"
            desc.write_text((self.voice / "clunits/all.desc").read_text().replace(" ignore", ""))
            return read_wagon_table(desc, self.folder / "units.feats").table

        return *self._kept(f"vectors-{rows}", make, {"occurid": "vector"}), track
