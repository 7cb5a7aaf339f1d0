from itertools import groupby
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from voiceclust.formats.alignment import Alignment, Tier
from voiceclust.speech.phoneset.english import ARPABET
from voiceclust.speech.utterance import UtteranceBuilder

ROWS = st.tuples(st.sampled_from(["sil", "sp", "", "K", "AA1"]), st.integers(0, 1), st.integers(0, 2))


@given(st.lists(ROWS, max_size=8))
def test_gaps_and_pauses_become_plain_pauses_and_own_values_follow_their_phones(drawn):
    rows, spelt_out, time = [], [], 0
    for place, (label, gap, length) in enumerate(drawn):
        if gap and rows:
            spelt_out.append(("pau", time, time := time + gap, 0))
        rows.append((label, time, time := time + length))
        phone = ARPABET.read(label)[0]
        if length or phone != "pau":
            spelt_out.append((phone, *rows[-1][1:], place))
    expected = []
    for is_pause, group in groupby(spelt_out, lambda row: row[0] == "pau"):
        run = list(group)
        expected += [("pau", run[0][1], *run[-1][2:])] if is_pause else run
    alignment = Alignment("u", Path("u"), Tier.of(rows), own={"place": list(range(len(rows)))})
    utterance = UtteranceBuilder(ARPABET)(alignment)
    assert utterance.phones.rows() == [row[:3] for row in expected]
    assert utterance.own["place"] == [row[3] for row in expected]
