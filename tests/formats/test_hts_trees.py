from dataclasses import replace

import pytest

from voiceclust.errors import VoiceclustError
from voiceclust.formats.hts_trees import format_trees, parse_trees

FOR_HHED = r'QS "C-r\\" { "*-r\\+*","*-\"a+*" }' + '\n{*}[2]\n{\n0 "C-r\\\\" "s_1" "s_2"\n}\n'
LABELS = ["a-r\\+a", 'k-"a+t', "a-r+a"]


def test_hhed_has_escapes_and_the_engine_has_none():
    trees = parse_trees(FOR_HHED, "trees")
    for_engine = format_trees(trees, for_engine=True)
    assert for_engine.startswith(r"""QS "C-r\" { "*-r\+*",'*-"a+*' }""")
    assert format_trees(trees).startswith(FOR_HHED.partition("\n")[0])
    for (tree,) in (trees, parse_trees(for_engine, "trees", for_engine=True)):
        assert tree.lookup(LABELS) == ["s_2", "s_2", "s_1"]


def test_a_pattern_may_start_with_a_quote():
    text = format_trees(parse_trees(FOR_HHED.replace("*-\\", "\\"), "trees"), for_engine=True)
    assert ',""a+*" }' in text
    assert parse_trees(text, "trees", for_engine=True)[0].lookup(['"a+t', "a+t"]) == ["s_2", "s_1"]


def test_what_the_engine_cannot_read_is_refused():
    with pytest.raises(VoiceclustError, match="hts_engine cannot read"):
        format_trees(parse_trees(FOR_HHED.replace("*-r", ",r"), "trees"), for_engine=True)


def test_headers_keep_their_phone_or_patterns():
    (tree,) = parse_trees(FOR_HHED, "trees")
    trees = [tree.of_phone("r\\"), replace(tree, patterns=("*-r\\+*", '*-"a+*', "a.b"), streams=(2, 3))]
    again = parse_trees(format_trees(trees), "trees")
    assert [(t.phone, t.patterns, t.streams) for t in again] == [
        (t.phone, t.patterns, t.streams) for t in trees
    ]
