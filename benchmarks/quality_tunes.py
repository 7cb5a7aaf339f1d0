"""Whether questions sound like questions, by Praat's pitch. Needs: pip install praat-parselmouth"""

from dataclasses import replace

import numpy as np
import parselmouth
import soundfile

import voiceclust as vc
from benchmarks.corpora import prompts
from benchmarks.harness import places_from_arguments
from voiceclust.speech.sentence_kinds import SentenceKind, sentence_kinds
from voiceclust.synthesis.evaluation.evaluate import interval

FOLDS, POINTS_A_PHONE = 3, 5
YES_OR_NO = """Is the door open|Did you lock the car|Can we begin|Are they still asleep|Will you join me|Has it arrived
Do I need a coat|Is that all|May I come in|Were you there yesterday|Does the bus stop here|Should I call again
Have we met before|Would she mind|Is it far away|Are you feeling better|Can you hear me now|Did the children eat
Delete this file|More coffee|Is dinner ready|Could it be a mistake|Do you remember her name|Was the film any good
Shall we go home|Is there another way|Did he say anything|Am I too early|You saw him|Is the water warm enough"""
WITH_QUESTION_WORD = """Where is the station|What time is it|Who told you|Why are we waiting|How does it work
When will you be home|Which one is mine|Whose coat is that|And what happened then|How many do you need"""


def semitones(samples, sample_rate, lowest, highest):
    """The times of the voiced frames, and their pitch."""
    pitch = parselmouth.Sound(samples.astype(float), sample_rate).to_pitch(0.005, lowest, highest)
    f0 = pitch.selected_array["frequency"]
    return pitch.xs()[f0 > 0], 12 * np.log2(f0[f0 > 0])


def with_interval(values):
    return "{:.1f} ({:.1f} to {:.1f})".format(np.mean(values), *interval(values))


def english(places):
    """The pitch of the last 80 ms of voicing, against that of the same words with a full stop."""
    voice = vc.build(places.shared / "data/ljspeech/lj100")

    def last_pitch(text):
        speech = vc.speak(voice, text=text)
        times, pitch = semitones(speech.samples, speech.sample_rate, 110, 600)
        return np.median(pitch[times < speech.words[-1].end][-16:])

    print(
        "| lj100 | sentences | semitones above the statement | median | at least 3 above |\n|---|--:|--:|--:|--:|"
    )
    kinds = (
        ("yes-no question", YES_OR_NO, "?"),
        ("question word", WITH_QUESTION_WORD, "?"),
        ("comma", YES_OR_NO, ","),
    )
    for title, texts, mark in kinds:
        rises = np.array(
            [last_pitch(one + mark) - last_pitch(one + ".") for one in texts.replace("\n", "|").split("|")]
        )
        print(
            f"| {title} | {len(rises)} | {with_interval(rises)} | {np.median(rises):.1f} | {(rises >= 3).sum()} |"
        )


def as_statement(utterance):
    words = utterance.structure.words
    words = {**words, "punc": [marks.replace("?", ".") for marks in words["punc"]]}
    return replace(utterance, structure=replace(utterance.structure, words=words))


def contour(samples, sample_rate, phones, chosen):
    """The pitch at a few points of each chosen phone."""
    points = np.linspace(phones.starts[chosen], phones.ends[chosen], POINTS_A_PHONE + 2)[1:-1]
    return np.interp(points, *semitones(samples, sample_rate, 60, 350))


def russian(places):
    """Every question is held out once. The error is the mean over its vowels, in semitones from the recording."""
    corpus = vc.read_corpus(places.russian())
    asking = [name for name, text in prompts(places.russian() / "etc/txt.done.data").items() if "?" in text]
    errors = []
    for fold in range(FOLDS):
        held_out = asking[fold::FOLDS]
        voice = vc.build(corpus.with_utterances(one for one in corpus.utterances if one.name not in held_out))
        for utterance in (one for one in corpus.utterances if one.name in held_out):
            is_vowel = [voice.phoneset.is_vowel(phone) for phone in utterance.phones.labels]
            if (chosen := (sentence_kinds(utterance, "ru") > SentenceKind.STATEMENT) & is_vowel).any():
                recorded = contour(*soundfile.read(corpus.audio[utterance.name]), utterance.phones, chosen)
                spoken = (vc.speak(voice, one) for one in (utterance, as_statement(utterance)))
                errors.append(
                    [
                        np.abs(contour(one.samples, one.sample_rate, one.phones, chosen) - recorded).mean()
                        for one in spoken
                    ]
                )
    asked, stated = np.transpose(errors)
    print(
        f"{len(errors)} Russian utterances: {asked.mean():.2f} as questions, {stated.mean():.2f} as statements"
    )
    print(f"the gain is {with_interval(stated - asked)}, and {(asked < stated).sum()} are closer")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (english, russian)}
    places, chosen = places_from_arguments(__doc__, parts)
    for part in chosen:
        parts[part](places)
