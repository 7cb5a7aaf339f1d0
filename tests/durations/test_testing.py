import shutil

import pytest

from tests.support import DEMO, demo_names
from voiceclust import VoiceclustError, durations
from voiceclust.cli import main


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("held-out") / "model"
    durations.train(DEMO, only=demo_names(1, 20)).save(path)
    return path


def renamed(folder, first, last):
    for name in demo_names(first, last):
        shutil.copy(DEMO / f"{name}.TextGrid", folder / f"other-{name}.TextGrid")
    return folder


def test_renamed_training_utterances_are_left_out_of_the_score(model, tmp_path):
    mixed, clean = (
        durations.test(model, renamed(tmp_path, 11, 25)),
        durations.test(model, DEMO, only=demo_names(21, 25)),
    )
    assert (mixed.rmse_ms, mixed.trained_on, clean.trained_on) == (clean.rmse_ms, 10, 0)
    assert "10 utterances that the model was trained on" in mixed.summary()


def test_a_part_of_the_training_corpus_is_refused(model, tmp_path):
    with pytest.raises(VoiceclustError, match="trained on all of these utterances"):
        durations.test(model, renamed(tmp_path, 1, 5))


def test_the_training_corpus_gets_its_cross_validated_score(model, tmp_path):
    result = durations.test(model, renamed(tmp_path, 1, 20))
    assert result.rmse_ms == durations.load(model).training["held_out"]["rmse_ms"]
    assert result.phones == sum(score.phones for score in result.per_phone.values())
    assert "cross-validated" in result.summary()


def test_other_speech_under_a_training_name_is_scored(model, tmp_path):
    shutil.copy(DEMO / "demo_100.TextGrid", tmp_path / "demo_001.TextGrid")
    assert durations.test(model, tmp_path).trained_on == 0


def test_a_phone_set_that_we_do_not_know_is_tested_and_predicted(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for number in range(5):
        (folder := tmp_path / ("train" if number else "test")).mkdir(exist_ok=True)
        lengths = {"sil": 200, "q1x": 50 + number, "q2x": 100, "q3x": 150, "sp": 200}.items()
        ends = [sum(length for _, length in list(lengths)[: place + 1]) * 10_000 for place in range(5)]
        rows = zip([0, *ends], ends, dict(lengths), strict=False)
        (folder / f"{number}.lab").write_text(
            "".join(f"{start} {end} {phone}\n" for start, end, phone in rows)
        )
    for arguments in ("train train -o m", "predict m test -o timed", "predict m q1x", "test m test"):
        assert main(["durations", *arguments.split()]) == 0
    assert capsys.readouterr().out.splitlines()[-1].startswith("3 phones: RMSE")
