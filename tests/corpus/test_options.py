"""Every function that reads a corpus takes the same options as the commands."""

import argparse

import pytest

import voiceclust
from tests.support import DEMO, demo_names
from voiceclust import VoiceclustError, durations
from voiceclust.cli.corpora.corpus_options import add_corpus_arguments
from voiceclust.corpus.options import CorpusOptions


def test_each_option_of_the_commands_is_a_keyword():
    add_corpus_arguments(parser := argparse.ArgumentParser(add_help=False))
    names = {flag[2:].replace("-", "_") for action in parser._actions for flag in action.option_strings}
    assert CorpusOptions.__optional_keys__ - names == {"executor", "features", "front_end"}
    assert names <= CorpusOptions.__optional_keys__
    assert all(f"{name}:" in voiceclust.read_corpus.__doc__ for name in CorpusOptions.__optional_keys__)


@pytest.fixture(scope="module")
def duration_model():
    return durations.train(DEMO, only=demo_names(1, 10), workers=1)


@pytest.mark.parametrize(
    "name",
    ["build", "tie", "align", "check", "features", "distances", "evaluate", "make_questions",
     "write_full_context_labels", "train", "test", "predict_all"],
)  # fmt: skip
def test_the_options_reach_the_reader(name, demo_voice, duration_model, tmp_path):
    function = getattr(voiceclust, name, None) or getattr(durations, name)
    before = {"evaluate": [demo_voice], "test": [duration_model], "predict_all": [duration_model]}.get(
        name, []
    )
    after = [tmp_path / "out"] if name in ("align", "distances", "write_full_context_labels") else []
    with pytest.raises(VoiceclustError, match="has no speaker 'nobody'"):
        function(*before, DEMO, *after, speaker="nobody", language="en", workers=1)
    with pytest.raises(TypeError, match="'langauge'; did you mean 'language'"):
        function(*before, DEMO, *after, langauge="en")


def test_a_corpus_that_is_read_takes_only_workers():
    corpus = voiceclust.read_corpus(DEMO, only=demo_names(1, 3))
    assert len(voiceclust.features(corpus, workers=1, language=None))
    with pytest.raises(VoiceclustError, match="give `language` to read_corpus"):
        voiceclust.features(corpus, language="en")
