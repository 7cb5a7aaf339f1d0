import itertools
import json
import shutil

import numpy as np
import pytest
import soundfile
from voiceclust.synthesis.selection import best_path, join_costs

from tests.support import DEMO, demo_names, voiceclust
from voiceclust import VoiceclustError, build, evaluate, open_voice, speak
from voiceclust.formats.alignment import Tier
from voiceclust.formats.labels.any_format import read_labels
from voiceclust.formats.labels.praat import format_textgrid
from voiceclust.synthesis.speaking import concatenate


@pytest.mark.parametrize("seed", range(8))
def test_the_search_finds_the_cheapest_path(demo_voice, seed):
    voice, random = open_voice(demo_voice), np.random.default_rng(seed)
    types, start = voice.array("type"), random.integers(3000)
    lists = []
    for unit in range(start, start + 5):
        units = np.unique([unit, *random.choice(np.flatnonzero(types == types[unit]), 3)])
        lists.append((units, random.random(len(units)).astype(np.float32)))

    def cost(path):
        targets = sum(costs[units == unit][0] for (units, costs), unit in zip(lists, path, strict=True))
        return targets + sum(
            join_costs(voice, np.array([a]), np.array([b]))[0, 0] for a, b in itertools.pairwise(path)
        )

    assert cost(best_path(voice, lists, 1)) == pytest.approx(
        min(map(cost, itertools.product(*(u for u, _ in lists))))
    )


def test_neighbouring_units_give_the_recording_back(demo_voice):
    voice = open_voice(demo_voice)
    samples, _ = concatenate(voice, np.flatnonzero(voice.array("utterance") == 0))
    original = soundfile.read(DEMO / "demo_001.flac", dtype="float32")[0]
    assert np.array_equal(samples[80 + 200 : 80 + 40_000], original[200:40_000])


def test_joins_keep_a_tone_in_phase(tmp_path):
    edges = np.cumsum([0, *np.random.default_rng(0).uniform(0.05, 0.1, 20)])
    tone = 0.5 * np.sin(2 * np.pi * 110 * np.arange(2 * 16_000) / 16_000)
    soundfile.write(tmp_path / "tone.wav", tone, 16_000)
    (tmp_path / "tone.TextGrid").write_text(
        format_textgrid({"phones": Tier(["AA1", "M"] * 10, edges[:-1], edges[1:])})
    )
    samples, _ = concatenate(build(tmp_path), np.array([9, 2, 15, 4, 11, 6, 17]))
    inner = samples[200:-200]
    assert np.abs(np.diff(inner)).max() < 1.05 * np.abs(np.diff(tone)).max()
    assert np.lib.stride_tricks.sliding_window_view(np.abs(inner), 80).max(axis=1).min() > 0.49


@pytest.mark.parametrize(
    ("unit", "count", "name"),
    [("phone", 7, "M"), ("half", 14, "M/2"), ("third", 21, "M/3"), ("diphone", 6, "M-AH")],
)
def test_every_kind_of_unit_speaks_and_is_looked_up(unit, count, name, tmp_path):
    voice = build(DEMO, only=demo_names(1, 110), unit=unit)
    speech = speak(voice, "DH AH0 | M UW1 N", tmp_path / "out.wav", textgrid=tmp_path / "out.TextGrid")
    assert len(speech.units) == count
    assert read_labels(tmp_path / "out.TextGrid")[0].phones.labels == speech.units.labels
    assert soundfile.info(tmp_path / "out.wav").duration == pytest.approx(speech.units.ends[-1])
    assert np.abs(speech.samples).max() > 0.05
    assert voice.lookup(name).type == name
    scores = evaluate(voice, DEMO, only=demo_names(111, 120))
    assert scores.best_candidate_db < scores.mcd_db < scores.mean_candidate_db


def test_times_matter_only_when_asked(demo_voice, tmp_path):
    labels = read_labels(DEMO / "demo_115.TextGrid")[0]
    tiers = {"words": labels.words, "phones": labels.phones}
    slow = {name: Tier(tier.labels, 1.5 * tier.starts, 1.5 * tier.ends) for name, tier in tiers.items()}
    (tmp_path / "slow.TextGrid").write_text(format_textgrid(slow))
    plain = speak(demo_voice, DEMO / "demo_115.TextGrid")
    assert speak(demo_voice, tmp_path / "slow.TextGrid").sources == plain.sources
    assert len(speak(demo_voice, tmp_path / "slow.TextGrid", follow_times=True).samples) > 1.1 * len(
        plain.samples
    )


def test_moved_audio_is_named_and_can_be_pointed_to(small_corpus, tmp_path):
    build(small_corpus, tmp_path / "v")
    moved = shutil.move(small_corpus, tmp_path / "moved")
    done = voiceclust("speak", tmp_path / "v", "K AE1 T", "-o", tmp_path / "out.wav", check=False)
    assert done.returncode == 1
    assert "--audio" in done.stderr
    voiceclust("speak", tmp_path / "v", "K AE1 T", "-o", tmp_path / "out.wav", "--audio", moved)
    assert soundfile.info(tmp_path / "out.wav").duration > 0.2


def test_evaluation_refuses_the_voices_own_utterances(demo_voice, tmp_path):
    with pytest.raises(VoiceclustError, match=r"demo_001\.TextGrid: is in the voice"):
        evaluate(demo_voice, DEMO)
    (tmp_path / "list").write_text("\n".join(demo_names(111, 120)))

    def joins(weight):
        arguments = ["--only", tmp_path / "list", "--json", "--join-weight", weight]
        return json.loads(voiceclust("evaluate", demo_voice, DEMO, *arguments).stdout)["joins"]

    assert joins(5) < joins(0) - 0.2
