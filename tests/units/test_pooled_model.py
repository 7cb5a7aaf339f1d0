import numpy as np
import pytest
from sklearn.kernel_ridge import KernelRidge

from tests.support import DEMO, demo_names
from voiceclust import build, open_voice, pack, read_corpus, speak
from voiceclust.speech.context import Context
from voiceclust.units.building.pooling import SOUND, _fitted
from voiceclust.units.pooled_model import likenesses
from voiceclust.units.projection import embed


def test_the_regression_is_scikit_learns_where_every_context_is_a_landmark():
    random = np.random.default_rng(0)
    marks, vectors = random.integers(0, 2, (40, 12)).astype(np.float32), (random.integers(-4, 5, (12, 6)) / 8)
    marks, targets = np.tile(marks, (2, 1)), random.normal(size=(80, 3)).astype(np.float32)
    ours, new = (
        _fitted(SOUND, vectors.astype(np.float16), marks, targets),
        random.integers(0, 2, (20, 12)) @ vectors,
    )
    landmarks = ours.landmarks.astype(float)
    expected = (
        KernelRidge(alpha=SOUND.penalty, kernel="rbf", gamma=1).fit(marks @ vectors, targets).predict(new)
    )
    assert likenesses(new, landmarks, (landmarks**2).sum(axis=1)) @ ours.weights == pytest.approx(
        expected, abs=0.03
    )


def test_it_predicts_held_out_phones_better_than_the_trees_do(demo_voice):
    voice, whole = build(DEMO, only=demo_names(1, 30), workers=1), open_voice(demo_voice)
    errors = np.zeros(2)
    for number, utterance in enumerate(read_corpus(DEMO, only=demo_names(101, 110)).utterances, 100):
        phones = utterance.phones
        features = Context([utterance], voice.phoneset).table_for(voice.tree.fields, unseen_is_unknown=True)
        types = np.array(
            [voice.type_names.nearest(voice.types[0]._replace(phone=one)) for one in phones.labels]
        )
        pooled = voice.pooled_model.predict(features, np.full(len(types), -1), types)
        nodes, _ = voice.descent.route(features, types)
        for place, real in enumerate(embed(whole.recordings.frames(number), phones.starts, phones.ends)):
            if phones.labels[place] != "pau":
                mean, axes = voice.projections.of_type(types[place])
                of_tree = mean + voice.tree.value[nodes[place], : len(axes)] @ axes
                errors += [((one - real) ** 2).sum() for one in (pooled[place], of_tree)]
    assert errors[0] < 0.92 * errors[1]


def test_a_trimmed_voice_keeps_it(demo_voice, tmp_path):
    voice = pack(demo_voice, tmp_path / "small.voice", size="7MB")
    assert len(voice.units) < len(open_voice(demo_voice).units)
    assert "drawl" in speak(tmp_path / "small.voice", text="Hello").selected[1].costs


@pytest.mark.parametrize("options", [{"partition": True}, {"unit": "half"}, {"distance": "dtw"}])
def test_other_units_and_distances_leave_the_choice_to_the_trees(options):
    assert build(DEMO, only=demo_names(1, 12), workers=1).pooled_model is not None
    assert build(DEMO, only=demo_names(1, 12), workers=1, **options).pooled_model is None
