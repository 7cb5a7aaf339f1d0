from dataclasses import replace

import numpy as np
import pytest

from voiceclust.corpus.reading import read_utterance
from voiceclust.errors import VoiceclustError
from voiceclust.speech.context import Context, available_features, standard_features
from voiceclust.speech.phoneset.english import ARPABET
from voiceclust.trees.table import Field


def utterance(phones="M AA1 N", **own):
    return replace(read_utterance(phones, ARPABET), own=own)


def test_own_features_are_columns_and_unknown_where_lacking():
    context = Context([utterance(loud=["a", None, "b"], size=[1, 2.5, None]), utterance("IY1")], ARPABET)
    assert context.column("loud").decoded().tolist() == ["a", None, "b", None]
    assert context.column("n.loud").decoded().tolist() == [None, "b", "0", "0"]
    np.testing.assert_array_equal(context.column("size").data, [1, 2.5, np.nan, np.nan])
    with pytest.raises(VoiceclustError, match="loud"):
        context.column("lout")


def test_only_features_that_change_within_an_utterance_are_asked_of_neighbours():
    features = available_features([utterance(style=["calm"] * 3, loud=[0, 1, 0])], ARPABET)
    assert features == [*standard_features(ARPABET), "style", "loud", "p.loud", "n.loud"]


def test_a_models_fields_say_what_a_feature_holds():
    fields = [Field("index", ("1", "3", "3-")), Field("size"), Field("absent"), Field("p.gone", ("a",))]
    table = Context([utterance(index=[1, 3.0, 1], size=["2", 1, 0])], ARPABET).table_for(fields)
    assert table["index"].decoded().tolist() == ["1", "3", "1"]
    assert table["size"].data.tolist() == [2, 1, 0]
    assert not table["absent"].known.any()
    assert not table["p.gone"].known.any()
