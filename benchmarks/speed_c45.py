"""C4.5, CART, cross-validation and the estimators on the adult census table, beside Weka and scikit-learn.

C4.5 Release 8 is timed too if a `c4.5` is on the PATH.
"""

import shutil
import sys
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.c45_inputs import write_c45
from benchmarks.harness import Job, voiceclust
from voiceclust import run_c45
from voiceclust.formats.tables.c45_files import read_cases, read_names
from voiceclust.formats.tables.delimited import format_delimited
from voiceclust.tabular.cart import run_cart
from voiceclust.tabular.cross_validation import cross_validate
from voiceclust.tabular.model import classify_cases
from voiceclust.tabular.reading import read_dataset
from voiceclust.trees.table import Column, Table

WEKA = Path("/usr/share/java/weka.jar")  # where Debian's package puts it
SKLEARN_CART = """
import sys, pandas
from sklearn.model_selection import cross_val_score
from sklearn.tree import DecisionTreeClassifier
frame = pandas.read_csv(sys.argv[1])
classes, features = frame.pop("class"), pandas.get_dummies(frame)
tree = DecisionTreeClassifier(min_samples_leaf=5)
cross_val_score(tree, features, classes, cv=10, n_jobs=-1) if sys.argv[2:] else tree.fit(features, classes)
"""


def perturbed(table, copies):
    """Copies in which every number is scaled by up to 5% either way, and rounded to a whole one again."""
    table, random = table.take(np.tile(np.arange(len(table)), copies)), np.random.default_rng(0)
    return Table(
        column
        if column.field.values
        else Column(column.field, np.rint(column.data * random.uniform(0.95, 1.05, len(table))))
        for column in table.columns
    )


def prepare(places, size):
    """The stem of one table as C4.5's files, CSV and ARFF."""
    source = places.shared / "data/c45" / ("crx" if size == "small" else "adult")
    stem = places.work / "c45" / size
    if not stem.with_suffix(".arff").exists():
        table = read_cases(source.with_suffix(".data"), read_names(source.with_suffix(".names")))
        table = perturbed(table, 10) if size == "tenfold" else table
        write_c45(table, "class", stem)
        rows = stem.with_suffix(".data").read_text()
        cells = ([cell.strip("?") for cell in row.split(",")] for row in rows.replace("\\", "").splitlines())
        stem.with_suffix(".csv").write_text(format_delimited(table.names, cells))
        kinds = ("{" + ",".join(item.values) + "}" if item.values else "numeric" for item in table.fields)
        header = "".join(f"@attribute {name} {kind}\n" for name, kind in zip(table.names, kinds, strict=True))
        stem.with_suffix(".arff").write_text(f"@relation {size}\n{header}@data\n" + rows.replace("\\", ""))
    return stem


def jobs(places, size):
    stem = prepare(places, size)
    csv, arff, model = (stem.with_suffix(suffix) for suffix in (".csv", ".arff", ".c45"))

    def j48(*options):
        command = ["java", "-Xmx4g", "-cp", WEKA, "weka.classifiers.trees.J48", *options]
        return command if WEKA.exists() and shutil.which("java") else None

    saved = stem.with_suffix(".j48")
    yield Job(
        "c45",
        voiceclust("c45", "-f", stem),
        lambda: run_c45(stem),
        "Weka J48",
        j48("-t", arff, "-no-cv", "-d", saved),
    )
    if release_8 := shutil.which("c4.5"):
        yield Job(
            "c45, beside Release 8", voiceclust("c45", "-f", stem), None, "C4.5", [release_8, "-f", stem]
        )
    yield Job(
        "c45 on CSV",
        voiceclust("c45", "-f", csv, "-o", f"{csv}.c45"),
        lambda: run_c45(csv, output=f"{csv}.c45"),
    )
    yield Job(
        "c45 -s",
        voiceclust("c45", "-f", stem, "-s", "-o", f"{stem}-s.c45"),
        lambda: run_c45(stem, subsets=True, output=f"{stem}-s.c45"),
    )
    if not model.exists():
        run_c45(stem)
    yield Job(
        "classify",
        voiceclust("classify", model, stem),
        lambda: classify_cases(model, stem),
        "Weka J48",
        j48("-l", saved, "-T", arff, "-p", "0") if saved.exists() else None,
    )
    script = [sys.executable, "-c", SKLEARN_CART, csv]
    yield Job(
        "cart, unpruned",
        voiceclust("cart", csv, "--prune", "none"),
        lambda: run_cart(csv, prune="none"),
        "pandas and scikit-learn",
        script,
    )
    yield Job("cart, pruned by 10 folds", voiceclust("cart", csv), lambda: run_cart(csv))
    yield Job(
        "xval of cart, unpruned",
        voiceclust("xval", csv, "--prune", "none"),
        lambda: cross_validate(read_dataset(csv), prune="none"),
        "pandas and scikit-learn",
        [*script, "xval"],
    )
    yield Job(
        "xval of c45",
        voiceclust("xval", stem, "--method", "c45"),
        lambda: cross_validate(read_dataset(stem), method="c45"),
        "Weka J48",
        j48("-t", arff, "-x", "10"),
    )
    yield from estimator_jobs(csv)


def estimator_jobs(csv):
    """Fitting only. scikit-learn's one-hot coding is not timed."""
    import pandas
    from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

    from voiceclust.estimators import C45Classifier, TreeClassifier, TreeRegressor, UnitClusterer

    frame = pandas.read_csv(csv)
    classes = frame.pop("class").to_numpy(str)
    numbers = frame.select_dtypes("number").fillna(0)
    vectors = ((numbers - numbers.mean()) / numbers.std()).to_numpy()
    texts, rest = frame.drop(columns=numbers.columns), frame.drop(columns=numbers.columns[0])
    for ours, theirs, features, target in (
        (TreeClassifier(min_samples_leaf=5), DecisionTreeClassifier(min_samples_leaf=5), frame, classes),
        (TreeRegressor(min_samples_leaf=5), DecisionTreeRegressor(min_samples_leaf=5), rest, vectors[:, 0]),
        (C45Classifier(), DecisionTreeClassifier(criterion="entropy", min_samples_leaf=2), frame, classes),
        (UnitClusterer(), DecisionTreeRegressor(min_samples_leaf=10), texts, vectors),
    ):
        yield Job(
            f"{type(ours).__name__}.fit",
            function=partial(ours.fit, features, target),
            peer_name="scikit-learn",
            peer=partial(theirs.fit, pandas.get_dummies(features).to_numpy(np.float32), target),
        )
