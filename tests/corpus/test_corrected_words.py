import shutil

import pytest

from tests.support import DEMO, ROOT, demo_names
from voiceclust import read_corpus


def said(front_end, text):
    return [label for word in front_end.read(text) for label in word.pronunciations[0]]


@pytest.mark.parametrize("has_labels", [True, False])
def test_a_corpus_reads_the_corrected_words_in_its_folder(has_labels, tmp_path):
    sentences = (ROOT / "recipes/demo-sentences.txt").read_text().splitlines()
    for name, sentence in zip(demo_names(1, 12), sentences, strict=False):
        shutil.copy(DEMO / f"{name}.flac", tmp_path)
        (tmp_path / f"{name}.txt").write_text(sentence)
        if has_labels:
            shutil.copy(DEMO / f"{name}.TextGrid", tmp_path)
    (tmp_path / "corrected-words.tsv").write_text("Gdansk\tthe river\n")
    front_end = read_corpus(tmp_path, workers=1).front_end
    assert said(front_end, "Gdansk") == said(front_end, "the river")
