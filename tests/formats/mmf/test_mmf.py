from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import shared
from tests.tying.htk_files import HEADER, LABELS, MMF, model, mutated
from voiceclust.errors import VoiceclustError
from voiceclust.formats.htk.htk_text import quote
from voiceclust.formats.mmf import read_mmf
from voiceclust.formats.mmf.writer import write_mmf

orders = st.sampled_from([None, "<", ">"])


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("mmf") / "models.mmf"


def read(path, content):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_mmf(path)


def parameters(models):
    return models.parameters(models.model_states.ravel(), range(len(models.widths)))


def test_values_land_where_they_belong(path):
    models = read(path, MMF)
    assert models.names == LABELS
    by_label = dict(zip(LABELS, parameters(models)[::2].tolist(), strict=True))
    assert by_label["s-e+s"] == pytest.approx([3, 3, 5.1, 5.1, 1, 1, 0.5, 0.5, 0.9, 0.9])
    assert by_label["a-s+a"][-2:] == [0, 0]


@given(
    orders,
    st.lists(st.text('a"\\ %<~é', min_size=1), min_size=1, max_size=9, unique=True),
    st.integers(0, 99),
)
def test_round_trip(path, order, names, seed):
    models = read(path, HEADER + "".join(model("a-a+a").replace('"a-a+a"', quote(name)) for name in names))
    rows = models.pdfs[0].rows
    rows[:] = np.exp(np.random.default_rng(seed).normal(0, 9, rows.shape))
    write_mmf(path, models, byte_order=order)
    again = read_mmf(path)
    assert again.names == names
    assert parameters(again) == pytest.approx(parameters(models), rel=1e-6 if order is None else 0, abs=0)
    assert again.stream_weights.numbers == {"SWeightall": 0}


def test_binary_is_what_hhed_writes(path):
    theirs = shared("data/hts/small/untied_cmp.bin.mmf")
    text, binary = read_mmf(shared("data/hts/small/untied_cmp.mmf")), read_mmf(theirs)
    binary.keep(np.array([binary.names.index(name) for name in text.names]))
    assert parameters(binary) == pytest.approx(parameters(text), rel=1e-6)
    write_mmf(path, read_mmf(theirs), byte_order="<")
    ours, expected = (
        np.frombuffer(file.read_bytes().partition(b"~h")[2], np.uint8) for file in (path, theirs)
    )
    # Only the last bits of the GCONSTs, which are computed anew, may differ.
    differing = np.flatnonzero(ours != expected)
    assert all(b":\x19" in expected[place - 4 : place].tobytes() for place in differing)


@pytest.mark.parametrize("order", [None, "<", ">"])
def test_truncation_names_the_model(path, order):
    write_mmf(path, read(path, MMF), byte_order=order)
    whole = path.read_bytes()
    start = whole.index(b'"s-s+s"') + 7
    for end in range(start, len(whole) - 1, 7):
        with pytest.raises(VoiceclustError, match=r'~h "s-s\+s" is cut short'):
            read(path, whole[:end])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("2\n 3 3\n<Variance> 2 1 1", "2\n 3\n<Variance> 2 3 1 1", "has 1 numbers after <MEAN>, not 2"),
        (" 3 3\n", " 3 nan\n", "not a finite number after <MEAN>"),
        (" 3 3\n", " 3 3,5\n", "not a finite number after <MEAN>"),
        ("<Mixture> 2 0.1", "<Mixture> 2 -0.1", "negative weight"),
        ("<Variance> 2 1 1", "<InvCovar> 2 1 0 1", "<INVCOVAR>"),
        ("<Stream> 1 ", "<Stream> 1 <NumMixes> 2 ", "has 2 mixtures"),
        ("SWeightall", "other", 'uses ~w "other", which is not defined'),
    ],
)
def test_a_fault_in_a_late_model_is_named(path, old, new, message):
    with pytest.raises(VoiceclustError, match=rf'~h "e-e\+s" .*{message}'):
        read(path, MMF + model("e-e+s").replace(old, new, 1))


@given(st.data(), orders)
def test_damage_gives_models_or_our_error(path, data, order):
    write_mmf(path, read(path, MMF), byte_order=order)
    with suppress(VoiceclustError):
        models = read(path, mutated(data, path.read_bytes()))
        assert np.isfinite(parameters(models)).all()
