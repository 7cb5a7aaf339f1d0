from dataclasses import replace

import numpy as np
import pytest

from tests.support import DEMO, festival
from voiceclust import Executor, durations, read_corpus
from voiceclust.cli import main
from voiceclust.formats.alignment import Tier

HELLO = "sil HH AH0 L OW1 | W ER1 L D sil"
STYLES = {"named": ("brisk", "slow"), "measured": (-0.21, -0.2)}


@pytest.fixture(scope="module", params=[("named", False), ("measured", False), ("measured", True)], ids=str)
def styled(request, demo, tmp_path_factory):
    """A model's file, and the two values of `style`. The second makes speech half as long again."""
    kind, boost = request.param

    def spoken(number, one):
        factor, tier = 1 + number % 2 / 2, one.phones
        own = {"style": [STYLES[kind][number % 2]] * len(tier)} if number % 7 else {}
        return replace(one, phones=Tier(tier.labels, tier.starts * factor, tier.ends * factor), own=own)

    corpus = demo.with_utterances([spoken(*pair) for pair in enumerate(demo.utterances[:60])])
    path = tmp_path_factory.mktemp("styled") / "model"
    durations.train(corpus, boost=boost, executor=Executor(1)).save(path)
    return path, STYLES[kind]


def test_a_planted_style_changes_the_prediction_and_no_style_gives_the_middle(styled, capsys):
    def seconds(*options):
        assert main(["durations", "predict", str(styled[0]), HELLO, *options]) == 0
        return sum(float(row.split("\t")[3]) for row in capsys.readouterr().out.splitlines()[2:-1])

    brisk, slow = (seconds("--feature", f"style={value}") for value in styled[1])
    assert 1.2 < slow / brisk < 1.6
    assert brisk < seconds() < slow


def test_the_export_says_what_festival_cannot_ask_and_still_runs(styled, tmp_path):
    with pytest.warns(UserWarning, match="Festival cannot ask about style"):
        (path,) = durations.export_festival(styled[0], tmp_path)
    assert "style" not in path.read_text()
    script = f"""(voice_cmu_us_slt_arctic_hts) (load "{path}")
        (set! utterance (Utterance Text "hello world"))
        (mapcar (lambda (module) (module utterance))
          (list Initialize Text Token_POS Token POS Phrasify Word Pauses Intonation PostLex Duration))
        (print (item.feat (utt.relation.last utterance 'Segment) "end"))"""
    assert 0.7 < float(festival(script, cwd=tmp_path)) < 3


def test_trees_ask_only_what_the_user_chose():
    def asked(**choice):
        return {name.rpartition(".")[2] for name in durations.train(read_corpus(DEMO, **choice)).features}

    assert asked(ask="stress,lisp_voiceclust_phones_to_pause") == {
        "name",
        "stress",
        "lisp_voiceclust_phones_to_pause",
    }
    assert not any(np.char.startswith(list(asked(ignore="lisp_*")), "lisp_"))
