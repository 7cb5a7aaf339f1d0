"""Our wagon beside the Speech Tools', as whole processes; and the fit beside scikit-learn's and LightGBM's."""

import shlex
from functools import cache, partial

import numpy as np

from benchmarks.harness import Job
from benchmarks.wagon_inputs import Inputs, read_wagon_table
from voiceclust import make_wagon_desc, wagon, wagon_test
from voiceclust.trees.criteria.variance import SampleVariance
from voiceclust.trees.grower import grow
from voiceclust.trees.search.best_question import BestQuestion
from voiceclust.trees.table import Column, Table

ROWS = {"small": 100, "usual": 45_365, "tenfold": 453_650}


def jobs(places, size):
    inputs, rows = Inputs(places), ROWS[size]
    tree = inputs.folder / "out.tree"

    def job(name, desc, data, *, with_peer=size != "tenfold", **options):
        flags = ["-desc", desc, "-data", data, "-o", tree]
        for flag, value in options.items():
            flags += [f"-{flag}"] if value is True else [f"-{flag}", value]
        function = partial(wagon, desc, data, output=tree, **options)
        peer = ["wagon", *flags, "-heap", 2_000_000] if "values" in name else ["wagon", *flags]
        return Job(f"wagon: {name}", [inputs.wagon, *flags], function, "wagon", peer if with_peer else None)

    yield job("durations", *inputs.numbers(rows), stop=25)
    yield from _other_tools(inputs, *inputs.numbers(rows), size)
    yield job("3 classes", *inputs.three_classes(rows), stop=25)
    if size == "small":
        return
    yield job("real-valued columns", *inputs.real_valued(rows), stop=25)
    desc, data, track = inputs.vectors(5_000 if size == "usual" else 50_000)
    yield job("vectors of 50 channels", desc, data, track=track)
    test, stepwise_rows = inputs.later_numbers(1_000)[1], 4_400 if size == "usual" else 44_000
    options = {"test": test, "stepwise": True, "swlimit": 0.2, "stop": 25}
    yield job(f"stepwise, {stepwise_rows:,} rows", *inputs.numbers(stepwise_rows), **options)
    if size == "tenfold":
        return
    yield job("50 classes", *inputs.phone_classes(rows), stop=25)
    yield job("a column of 20,000 values", *inputs.many_values(rows), stop=25, with_peer=False)
    yield job("a column of 20,000 values, one split", *inputs.many_values(21_000), stop=7500)
    voice = inputs.voice
    desc, matrix = voice / "clunits/all.desc", voice / "disttabs/a.disttab"
    yield job("distances of the phone a", desc, voice / "feats/a.feats", distmatrix=matrix, stop=20)
    ours, theirs = (_every_launch(program, tree) for program in (inputs.wagon, "wagon"))
    yield Job("wagon: all 51 trees of a clunits voice", ours, None, "wagon", theirs, cwd=voice)
    yield from _fits("durations", *inputs.numbers(rows), 10)
    yield from _fits("real-valued columns", *inputs.real_valued(rows), 10)
    yield from _fits("real-valued columns, every threshold", *inputs.real_valued(rows), 0)


def _every_launch(program, tree):
    call = (
        f"{shlex.quote(str(program))} -desc clunits/all.desc -balance 0 -stop 20 -o {shlex.quote(str(tree))}"
    )
    return [
        "sh",
        "-ec",
        f'for f in feats/*.feats; do n=${{f#*/}}; {call} -data "$f" -distmatrix "disttabs/${{n%.*}}.disttab"; done',
    ]


def _other_tools(inputs, desc, data, size):
    tree, names, output = data.with_suffix(".tree"), data.with_suffix(".names"), inputs.folder / "out.txt"
    if not names.exists():
        wagon(desc, data, output=tree, stop=25)
        names.write_text("\n".join(inputs.durations.names))
    for name, arguments, function in (
        ("wagon_test", ["-desc", desc, "-data", data, "-tree", tree], partial(wagon_test, desc, data, tree)),
        ("make_wagon_desc", [data, names, output], partial(make_wagon_desc, data, names, output)),
    ):
        peer = [name, *arguments] if size != "tenfold" else None
        yield Job(name, [inputs.wagon.with_name(name), *arguments], function, name, peer)


def _fits(name, desc, data, steps):
    """One thread each, from arrays in memory, with leaves of at least 25 rows."""

    @cache
    def arrays():
        target, *columns = read_wagon_table(desc, data).table.columns
        # scikit-learn has no `is` question; one column for each value lets it ask the same ones.
        one_hot = [
            c.data if c.field.values is None else c.data[:, None] == np.unique(c.data) for c in columns
        ]
        plain = np.column_stack([column.data for column in columns]).astype(np.float32)
        return target.data, columns, np.column_stack(one_hot).astype(np.float32), plain

    def ours():
        target, columns, _, _ = arrays()
        table = Table(Column(column.field, column.data) for column in columns)
        grow(
            BestQuestion(table, min_leaf=25, steps=steps),
            SampleVariance(target),
            workers=1,
        )

    def scikit_learn():
        from sklearn.tree import DecisionTreeRegressor

        DecisionTreeRegressor(min_samples_leaf=25).fit(arrays()[2], arrays()[0])

    def light_gbm():
        import lightgbm

        target, columns, _, plain = arrays()
        named = [number for number, column in enumerate(columns) if column.field.values]
        settings = {"num_leaves": 4096, "min_data_in_leaf": 25, "num_threads": 1, "verbose": -1}
        lightgbm.train(settings, lightgbm.Dataset(plain, target, categorical_feature=named), 1)

    def prepare():
        import lightgbm  # noqa: F401
        import sklearn.tree  # noqa: F401

        arrays()

    yield Job(f"fit: {name}", None, ours, "scikit-learn", scikit_learn, before=prepare)
    yield Job(f"fit: {name}", None, ours, "one LightGBM tree", light_gbm, before=prepare)
