import numpy as np
import pytest

from voiceclust import VoiceclustError
from voiceclust.formats.model_file import ModelFile, model_bytes, save_model

ARRAYS = {"odd": np.arange(3, dtype=np.int8), "sound": np.arange(6000, dtype=np.int16).reshape(-1, 2)}


@pytest.mark.parametrize("before", [b"", b"[GLOBAL]\nanother format's bytes"])
def test_a_mapped_member_equals_the_array_also_behind_other_bytes(before, tmp_path):
    (tmp_path / "model").write_bytes(before + model_bytes("example", {}, ARRAYS))
    file = ModelFile(tmp_path / "model", ["example"])
    assert "sound" in file
    assert "absent" not in file
    for name, array in ARRAYS.items():
        np.testing.assert_array_equal(file.mapped(name), array, strict=True)


def test_a_mapped_member_that_misstates_its_shape_is_refused(tmp_path):
    save_model(path := tmp_path / "model", "example", {}, ARRAYS, None)
    path.write_bytes(path.read_bytes().replace(b"(3000, 2)", b"(3001, 2)"))
    with pytest.raises(VoiceclustError, match="is damaged"):
        ModelFile(path).mapped("sound")


@pytest.mark.parametrize("after", [b"", model_bytes("tied", {}, {})], ids=["plain", "ours"])
def test_an_htsvoice_is_called_one(after, tmp_path):
    (tmp_path / "a.htsvoice").write_bytes(b"[GLOBAL]\nHTS_VOICE_VERSION:1.0\n" + after)
    with pytest.raises(VoiceclustError, match="is an HTS voice"):
        ModelFile(tmp_path / "a.htsvoice", ["voice"])
