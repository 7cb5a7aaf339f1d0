"""The corpora, their splits and the rival duration models. Every rival gets Festvox's features."""

import subprocess
import tarfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from voiceclust.corpus.corpus import Corpus
from voiceclust.corpus.reading import read_corpus
from voiceclust.formats.tables.wagon_table import write_wagon_table
from voiceclust.speech.context import IN_SYLLABLE, IN_WORD, Context, varying
from voiceclust.trees.table import Column, Table

CORPORA = ("russian", "russian-4", "arctic", "ljspeech")
WAGON_STOP = {"ljspeech": 50}  # elsewhere 25


def unpacked(places, archive, name):
    folder = places.work / name
    if not folder.exists():
        partial = folder.with_suffix(".partial")
        with tarfile.open(places.shared / archive) as packed:
            packed.extractall(partial, filter="data")
        partial.rename(folder)
    return folder


def ljspeech(places):
    return unpacked(places, "data/ljspeech/alignments.tar.xz", "ljspeech-alignments")


def split(places, name) -> tuple[Corpus, Corpus]:
    """The training and the test utterances. Every tenth is for testing."""
    if name.startswith("russian"):
        folder = places.russian(int(name.partition("-")[2] or 9))
        return tuple(read_corpus(folder, only=folder / f"etc/{part}.data") for part in ("train", "test"))
    is_arctic = name == "arctic"
    corpus = read_corpus(
        unpacked(places, "data/arctic/slt-utts.tar.xz", "arctic-utts") if is_arctic else ljspeech(places)
    )
    training = [one for number, one in enumerate(corpus.utterances) if number % 10 != 9]
    return corpus.with_utterances(training), corpus.with_utterances(corpus.utterances[9::10])


def festvox_table(corpus) -> tuple[Table, np.ndarray]:
    """The features of Festvox's duration description, and the seconds, of the phones that are not pauses."""
    context = Context(corpus.utterances, corpus.phoneset)
    syllable = """syl_onsetsize syl_codasize R:Syllable.n.syl_onsetsize R:Syllable.p.syl_codasize position_type
        pos_in_word syl_in syl_out ssyl_in ssyl_out asyl_in asyl_out last_accent next_accent sub_phrases"""
    table = context.table([
        "name", "p.name", "n.name", "pos_in_syl", "syl_initial", "syl_final",
        "p.seg_onsetcoda", "seg_onsetcoda", "n.seg_onsetcoda", IN_WORD + "word_numsyls", IN_WORD + "pos",
        *(IN_SYLLABLE + name for name in syllable.split()),
        *(f"{place}ph_{name}" for name in corpus.phoneset.features for place in ("pp.", "p.", "", "n.", "nn.")),
        *(
            f"{IN_SYLLABLE}{place and 'R:Syllable.'}{place}{name}"
            for name in ("accented", "syl_break", "stress")
            for place in ("pp.", "p.", "", "n.", "nn.")
        ),
    ])  # fmt: skip
    syllable_of, manner = context.items.segments.parent[:-1], context.column("ph_ctype").decoded()
    is_consonant = context.column("ph_vc").decoded() != "+"
    margins = []
    for part in ("onset", "coda"):
        inside = is_consonant & (table["seg_onsetcoda"].decoded() == part)
        for name, manners in {"stop": ["s"], "fric": ["f"], "nasal": ["n"], "glide": ["l", "r"]}.items():
            has = np.isin(syllable_of, syllable_of[inside & np.isin(manner, manners)])
            margins.append(Column.categorical(f"lisp_{part}_{name}", np.where(has, "1", "0").tolist()))
    seconds = np.concatenate([one.phones.ends - one.phones.starts for one in corpus.utterances])
    usable = np.concatenate([one.usable for one in corpus.utterances])
    rows = np.flatnonzero(usable & ~np.isin(table["name"].decoded(), corpus.phoneset.silences))
    return Table([*table.columns, *margins]).take(rows), seconds[rows]


@dataclass(frozen=True)
class Task:
    name: str
    folder: Path
    training: Table
    seconds: np.ndarray
    test: Table

    @classmethod
    def of(cls, name, folder, training, test):
        table, seconds = festvox_table(training.with_utterances(training.utterances + test.utterances))
        table, size = varying(table), len(table) - len(festvox_table(test)[1])
        return cls(name, folder, table.take(slice(size)), seconds[:size], table.take(slice(size, None)))

    def matrices(self):
        """Training and test rows, with numbers standardised and a column for each named value."""

        def encoded(column):
            if column.field.values is not None:
                return column.data[:, None] == np.arange(len(column.field.values))
            known = self.training[column.field.name].data
            return ((column.data[:, None] - known.mean()) / (known.std() or 1)).astype(np.float32)

        return [np.hstack([*map(encoded, table.columns)]) for table in (self.training, self.test)]


def wagon_command(folder, name, table, seconds):
    """Write the table, and give the command that grows wagon's tree from it."""
    folder.mkdir(parents=True, exist_ok=True)
    desc, data = folder / f"{name}.desc", folder / f"{name}.data"
    write_wagon_table(Table([Column.numeric("duration", seconds.round(6)), *table.columns]), desc, data)
    stop = str(WAGON_STOP.get(name, 25))
    return ["wagon", "-desc", desc, "-data", data, "-stop", stop, "-o", folder / f"{name}.tree"]


def wagon(task):
    from voiceclust.formats.festival.wagon_tree import read_tree

    command = wagon_command(task.folder, task.name, task.training, task.seconds)
    subprocess.run(command, check=True, capture_output=True)
    tree = read_tree(command[-1])
    return np.array([float(tree.leaves[leaf][-1]) for leaf in tree.route(task.test).tolist()])


def scikit_learn_tree(task):
    from sklearn.tree import DecisionTreeRegressor

    training, test = task.matrices()
    tree = DecisionTreeRegressor(min_samples_leaf=WAGON_STOP.get(task.name, 25), random_state=0)
    return tree.fit(training, task.seconds).predict(test)


def lightgbm_ensemble(task):
    """Rounds are chosen by early stopping on the last training rows. A small corpus is then fitted whole."""
    import lightgbm

    training, test = task.training.to_frame(), task.test.to_frame()
    training.columns = test.columns = [f"feature_{number}" for number in range(training.shape[1])]
    is_large = len(training) > 200_000
    settings = {"learning_rate": 0.1 if is_large else 0.03, "num_leaves": 127 if is_large else 31}
    settings |= {"feature_fraction": 0.5, "num_threads": 1, "verbose": -1}
    cut = max(len(training) * 9 // 10, len(training) - 50_000)
    booster = lightgbm.train(
        settings,
        lightgbm.Dataset(training[:cut], task.seconds[:cut]),
        2000,
        valid_sets=[lightgbm.Dataset(training[cut:], task.seconds[cut:])],
        callbacks=[lightgbm.early_stopping(30, verbose=False)],
    )
    if not is_large:
        booster = lightgbm.train(settings, lightgbm.Dataset(training, task.seconds), booster.best_iteration)
    return booster.predict(test, num_threads=1)


def principal_components(task):
    from sklearn.decomposition import PCA
    from sklearn.linear_model import LinearRegression
    from sklearn.pipeline import make_pipeline

    training, test = task.matrices()
    model = make_pipeline(PCA(0.999, svd_solver="covariance_eigh"), LinearRegression())
    return model.fit(training, task.seconds).predict(test)


def neural_network(task):
    from sklearn.neural_network import MLPRegressor

    training, test = task.matrices()
    centre, scale = task.seconds.mean(), task.seconds.std()
    network = MLPRegressor(
        hidden_layer_sizes=(128, 64),
        alpha=300 / len(training) ** 0.75,
        early_stopping=True,
        n_iter_no_change=3,
        random_state=0,
    )
    return (
        network.fit(training, ((task.seconds - centre) / scale).astype(np.float32)).predict(test) * scale
        + centre
    )


RIVALS = {
    "wagon": wagon,
    "scikit-learn's tree": scikit_learn_tree,
    "LightGBM": lightgbm_ensemble,
    "principal-components regression": principal_components,
    "neural network": neural_network,
}
