import pandas
import polars
import pytest

from voiceclust.errors import VoiceclustError
from voiceclust.formats.tables.data_frames import table_of


@pytest.mark.parametrize("library", [pandas, polars])
def test_a_frame_keeps_its_names_types_and_gaps(library):
    table = table_of(library.DataFrame({"stress": ["1", None, "0"], "place": [2.0, 0.5, None]}))
    assert table.names == ["stress", "place"]
    assert table["stress"].decoded().tolist() == ["1", None, "0"]
    assert table["place"].known.tolist() == [True, True, False]


def test_a_list_is_no_frame():
    with pytest.raises(VoiceclustError, match="not list"):
        table_of([[1]])
