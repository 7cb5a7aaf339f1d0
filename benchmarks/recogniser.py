"""Intelligibility as a speech recogniser hears it. Needs: pip install torch transformers jiwer"""

import functools
import hashlib
import re
from pathlib import Path

from voiceclust.formats.audio import read_audio
from voiceclust.signal.cache import cache_folder

MODEL = "openai/whisper-small"
_BATCH = 8


@functools.cache
def _whisper():
    from transformers import WhisperForConditionalGeneration, WhisperProcessor

    return WhisperProcessor.from_pretrained(MODEL), WhisperForConditionalGeneration.from_pretrained(MODEL)


def transcribe(wav_paths, language):
    """Greedy transcripts of recordings under 30 s, cached on the audio."""
    folder = cache_folder() / "transcripts"
    folder.mkdir(parents=True, exist_ok=True)
    salt = f"{MODEL} {language}".encode()
    entries = [folder / hashlib.sha256(salt + Path(path).read_bytes()).hexdigest() for path in wav_paths]
    missing = [(path, entry) for path, entry in zip(wav_paths, entries, strict=True) if not entry.exists()]
    for start in range(0, len(missing), _BATCH):
        processor, model = _whisper()
        batch = missing[start : start + _BATCH]
        audio = [read_audio(path, 16_000) for path, _ in batch]
        inputs = processor(audio, sampling_rate=16_000, return_tensors="pt", return_attention_mask=True)
        tokens = model.generate(**inputs, language=language, task="transcribe", max_new_tokens=128)
        for (_, entry), text in zip(
            batch, processor.batch_decode(tokens, skip_special_tokens=True), strict=True
        ):
            entry.write_text(text, encoding="utf-8")
    return [entry.read_text(encoding="utf-8") for entry in entries]


def character_error_rate(wav_paths, texts, language):
    """Edits per character of `texts`, without case, punctuation or the Russian prompts' stress marks."""
    import jiwer

    def plain(text):
        return " ".join(re.findall(r"\w+", text.lower().replace("+", "").replace("ё", "е")))

    return jiwer.cer(list(map(plain, texts)), list(map(plain, transcribe(wav_paths, language))))
