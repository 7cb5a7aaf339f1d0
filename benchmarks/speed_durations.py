"""Durations: from labels to a saved model, beside wagon on a table that is already dumped; and prediction."""

from dataclasses import replace

from benchmarks.duration_rivals import festvox_table, ljspeech, wagon_command
from benchmarks.harness import Job, voiceclust
from voiceclust import durations
from voiceclust.corpus.reading import read_corpus
from voiceclust.durations.features import DurationContext
from voiceclust.speech.context import varying


def jobs(places, size):
    folder = places.work / "durations-speed"
    folder.mkdir(parents=True, exist_ok=True)
    if size == "tenfold":
        name, corpus, only = "LJ Speech", ljspeech(places), None
    else:
        name, corpus = "Russian", places.russian()
        only = corpus / ("etc/test.data" if size == "small" else "etc/train.data")
    arguments = [corpus, *(["--only", only] if only else [])]
    read, model, boosted = read_corpus(corpus, only=only), folder / f"{size}.tree", folder / f"{size}.boosted"
    phones = f"{sum(len(utterance.phones) for utterance in read.utterances):,} segments"

    peer = None
    if size != "tenfold":  # there, wagon takes over ten minutes
        table, seconds = festvox_table(read)
        peer = wagon_command(folder, f"wagon-{size}", varying(table), seconds)
    yield Job(
        f"durations train, {name}, {phones}",
        voiceclust("durations", "train", *arguments, "-o", model),
        lambda model=model: durations.train(corpus, only=only).save(model),
        "wagon (one tree, features given)",
        peer,
    )
    tree = durations.load(model) if model.exists() else durations.train(read)
    tree = replace(tree, digests=frozenset())  # so that `test` scores the very corpus that it is timed on
    model = folder / f"{size}.forgetful"
    tree.save(model)
    yield Job(
        f"durations test, {name}",
        voiceclust("durations", "test", model, *arguments),
        lambda: durations.test(model, corpus, only=only),
    )
    yield Job(f"durations of {phones}, from utterances", function=lambda: durations.predict_all(tree, read))
    context = DurationContext(read.utterances, read.phoneset)
    features = context.table(tree.features)
    yield Job(f"durations of {phones}, from features", function=lambda: tree.run(features, context.names))
    yield Job(
        f"durations train --boost, {name}",
        voiceclust("durations", "train", *arguments, "-o", boosted, "--boost"),
    )
    if size != "tenfold":
        sentence = read.utterances[0].path
        yield Job(
            "durations predict, one sentence",
            voiceclust("durations", "predict", model, sentence),
            lambda: durations.predict(tree, sentence),
        )
