from dataclasses import replace

import numpy as np
import pytest

from tests.corpus.corpora import put
from voiceclust.corpus.reading import read_utterance
from voiceclust.errors import VoiceclustError
from voiceclust.formats.alignment import Tier
from voiceclust.formats.labels.praat import format_textgrid
from voiceclust.speech.context import IN_SYLLABLE, IN_WORD, Context, available_features, standard_features
from voiceclust.speech.festival_questions import beyond_festival
from voiceclust.speech.phoneset.english import ARPABET
from voiceclust.speech.utterance import UtteranceBuilder
from voiceclust.trees.criteria.variance import Variance
from voiceclust.trees.grower import grow
from voiceclust.trees.search.best_question import BestQuestion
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


@pytest.mark.parametrize("unseen_is_unknown", [False, True])
def test_a_table_for_fields_is_the_table_conformed_to_them(unseen_is_unknown):
    features = [*standard_features(ARPABET), "loud", "n.loud"]
    fields = Context([utterance(loud=["a", "b", None])], ARPABET).table(features).fields
    context = Context(
        [utterance("S AA1 | N , IY0", loud=["a", "c", None, "b", "b"]), utterance("K")], ARPABET
    )
    expected = context.table(features).conform(fields, unseen_is_unknown=unseen_is_unknown)
    for column in context.table_for(fields, unseen_is_unknown=unseen_is_unknown).columns:
        np.testing.assert_array_equal(column.data, expected[column.field.name].data, column.field.name)


def test_a_tier_of_spellings_is_not_asked_about():
    many = utterance("AA " * 600, spelling=[f"s{number}" for number in range(600)], size=list(range(600)))
    assert {"spelling", "size"} & set(available_features([many], ARPABET)) == {"size"}


@pytest.mark.parametrize(
    ("deciding", "beyond"), [("n.loud", ["loud"]), ("n.name", []), (IN_SYLLABLE + "syl_in", [])]
)
def test_only_own_features_that_a_tree_asks_are_beyond_festival(deciding, beyond):
    context = Context([utterance("M AA1 N AH0 " * 5, loud=[0, 1] * 10, style=["calm"] * 20)], ARPABET)
    table = context.table(["style", deciding])
    tree = grow(BestQuestion(table), Variance(table[deciding].data.astype(float)[:, None]))
    assert not tree.is_leaf.all()
    assert beyond_festival(tree) == beyond


def test_a_punctuation_tier_gives_the_words_their_punctuation(tmp_path):
    phones = Tier.of([("N", 0, 1), ("OW1", 1, 2), ("", 2, 3), ("OW1", 3, 4)])
    words = phones.runs([0, 2, 3], ["no", "", "oh"])
    tiers = {"words": words, "punctuation": replace(words, labels=[",", "", ""]), "phones": phones}
    read = read_utterance(put(tmp_path / "u.TextGrid", format_textgrid(tiers)), ARPABET)
    column = Context([UtteranceBuilder(ARPABET).again(read)], ARPABET).column(IN_WORD + "R:Token.parent.punc")
    assert (column.decoded().tolist(), read.own) == ([",", ",", "0", "0"], {})
