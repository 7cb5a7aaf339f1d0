import numpy as np
import pytest

from tests.support import festival
from voiceclust import durations
from voiceclust.corpus.reading import read_corpus
from voiceclust.durations.features import COUNT_PREFIX, COUNTS, DurationContext
from voiceclust.formats.festival import sexpr

RUSSIAN = '(load "festvox/msu_ru_nsh_phoneset.scm") (msu_ru_nsh::select_phoneset)'
RADIO = "(require 'radio_phones) (PhoneSet.select 'radio)"


def after_duration(export, paths, features, setup, cwd):
    """Each segment's features, once Festival has given the utterances their durations."""
    script = f"""{setup} (load {sexpr.string(str(export))})
    (mapcar (lambda (file)
      (set! utterance (utt.load nil file))
      (Duration utterance)
      (mapcar (lambda (segment)
          (mapcar (lambda (name) (format t "%f " (item.feat segment name))) '({sexpr.atoms(features)}))
          (format t "\\n"))
        (utt.relation.items utterance 'Segment)))
      '({sexpr.atoms(map(str, paths))}))"""
    return np.loadtxt(festival(script, cwd=cwd).splitlines(), ndmin=2)


def assert_festival_agrees(model, paths, setup, cwd, tmp_path, rate=1):
    (export,) = durations.export_festival(model, tmp_path)
    setup += f"(Parameter.set 'Duration_Stretch {1 / rate})"
    theirs = after_duration(export, paths, ["segment_duration"], setup, cwd)[:, 0]
    ours = np.concatenate([durations.predict(model, path, rate=rate).seconds for path in paths])
    assert len(ours) > 50
    np.testing.assert_allclose(theirs, ours, atol=2e-5, rtol=0)


@pytest.mark.parametrize(("model", "count"), [("russian_tree", 62), ("russian_ensemble", 6)])
def test_festival_gives_the_russian_durations(model, count, request, russian, russian_split, tmp_path):
    paths = [utterance.path for utterance in russian_split[1].utterances[:count]]
    assert_festival_agrees(request.getfixturevalue(model), paths, RUSSIAN, russian, tmp_path)


def test_our_counts_are_the_same_in_scheme(russian, russian_split, russian_tree, tmp_path):
    corpus, features = russian_split[1], [COUNT_PREFIX + name for name in COUNTS]
    (export,) = durations.export_festival(russian_tree, tmp_path)
    theirs = after_duration(export, [one.path for one in corpus.utterances], features, RUSSIAN, russian)
    table = DurationContext(corpus.utterances, corpus.phoneset).table(features)
    np.testing.assert_array_equal(theirs.T, [column.data for column in table.columns])


@pytest.mark.parametrize("rate", [0.8, 6])
def test_an_arpabet_model_runs_on_a_radio_voice(demo_model, arctic, tmp_path, rate):
    assert_festival_agrees(demo_model, sorted(arctic.glob("*.utt"))[:5], RADIO, tmp_path, tmp_path, rate)


def test_festival_times_phones_that_training_never_saw(arctic, tmp_path):
    corpus = read_corpus(arctic, only=[path.stem for path in sorted(arctic.glob("*.utt"))[:150]])
    has_it = [one for one in corpus.utterances if "ch" in one.phones.labels]
    model = durations.train(corpus.with_utterances(u for u in corpus.utterances if u not in has_it))
    assert "ch" not in model.lengths.phones
    assert_festival_agrees(model, [one.path for one in has_it], RADIO, tmp_path, tmp_path)


def test_a_voice_takes_the_model_with_one_line(demo_model, tmp_path):
    durations.export_festival(demo_model, tmp_path)
    script = """(voice_cmu_us_slt_arctic_hts) (load "durations.scm")
    (set! utterance (Utterance Text "Seven grey geese, in a green field, were grazing by the old mill pond."))
    (mapcar (lambda (module) (module utterance))
      (list Initialize Text Token_POS Token POS Phrasify Word Pauses Intonation PostLex Duration))
    (utt.save utterance "timed.utt")"""
    festival(script, cwd=tmp_path)
    timing = durations.predict(demo_model, tmp_path / "timed.utt")
    theirs = timing.utterance.phones
    np.testing.assert_allclose(theirs.ends - theirs.starts, timing.seconds, atol=1e-4)
