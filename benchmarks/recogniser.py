"""Intelligibility as a speech recogniser hears it. Needs: pip install torch transformers jiwer"""

import functools
import hashlib
import re
from pathlib import Path

import numpy as np

from voiceclust.formats.audio import read_audio
from voiceclust.signal.cache import cache_folder

WHISPER = "openai/whisper-small"
WAV2VEC2 = "facebook/wav2vec2-base-960h"  # English only; with no language model, it guesses less
_BATCH, _RATE = 8, 16_000


@functools.cache
def _loaded(name):
    import torch
    from transformers import AutoModelForCTC, AutoProcessor, WhisperForConditionalGeneration

    kind = WhisperForConditionalGeneration if name == WHISPER else AutoModelForCTC
    return AutoProcessor.from_pretrained(name), kind.from_pretrained(name).to(torch.bfloat16).eval()


def _recognised(name, sounds, language):
    import torch

    processor, model = _loaded(name)
    if name == WHISPER:
        inputs = processor(sounds, sampling_rate=_RATE, return_tensors="pt", return_attention_mask=True)
        tokens = model.generate(
            **inputs.to(torch.bfloat16), language=language, task="transcribe", max_new_tokens=128
        )
        return processor.batch_decode(tokens, skip_special_tokens=True)
    texts = []
    for sound in sounds:  # in whole seconds, as each new length costs PyTorch some preparation
        inputs = processor(np.pad(sound, (0, -len(sound) % _RATE)), sampling_rate=_RATE, return_tensors="pt")
        with torch.no_grad():
            texts.append(processor.decode(model(inputs.input_values.bfloat16()).logits[0].argmax(-1)))
    return texts


def transcribe(wav_paths, language, model=WHISPER):
    """Greedy transcripts of recordings under 30 s, cached on the audio."""
    folder = cache_folder() / "transcripts"
    folder.mkdir(parents=True, exist_ok=True)
    salt = f"{model} bfloat16 {language}".encode()
    entries = [folder / hashlib.sha256(salt + Path(path).read_bytes()).hexdigest() for path in wav_paths]
    missing = [(path, entry) for path, entry in zip(wav_paths, entries, strict=True) if not entry.exists()]
    for start in range(0, len(missing), _BATCH):
        batch = missing[start : start + _BATCH]
        texts = _recognised(model, [read_audio(path, _RATE) for path, _ in batch], language)
        for (_, entry), text in zip(batch, texts, strict=True):
            entry.write_text(text, encoding="utf-8")
    return [entry.read_text(encoding="utf-8") for entry in entries]


def character_errors(wav_paths, texts, language, model=WHISPER):
    """(sentences, 2): edits and characters, without case, punctuation or the Russian prompts' stress marks."""
    import jiwer

    def plain(text):
        return " ".join(re.findall(r"\w+", text.lower().replace("+", "").replace("ё", "е")))

    counts = []
    for text, heard in zip(texts, transcribe(wav_paths, language, model), strict=True):
        edits = jiwer.process_characters(plain(text), plain(heard) or "?")
        counts.append([edits.substitutions + edits.deletions + edits.insertions, len(plain(text))])
    return np.array(counts)


def character_error_rate(wav_paths, texts, language):
    edits, characters = character_errors(wav_paths, texts, language).sum(axis=0)
    return edits / characters
