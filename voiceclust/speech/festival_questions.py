"""Rewriting a tree's questions so that the user's Festival voice gives the answers that we do."""

from dataclasses import replace

import numpy as np

from voiceclust.speech.item_features import SEGMENT_FEATURES
from voiceclust.speech.phoneset import PhoneSet
from voiceclust.speech.phoneset.english import RADIO
from voiceclust.trees.table import Field
from voiceclust.trees.tree import IS, NODE_ARRAYS, SWITCH, Tree

# ARPAbet dictionaries write radio's reduced vowels as unstressed full ones.
_REDUCED = {"AH": "ax", "ER": "axr"}


def festival_names(phoneset: PhoneSet, phones: set[str]) -> dict[str, list[str]]:
    """What a Festival voice calls each of a corpus's `phones`, the usual name first."""
    if phoneset.name != "arpabet":
        return {phone: [phone] for phone in phones}
    names = {phone: [phone.lower() if phone.lower() in RADIO.phones else phone] for phone in phones}
    for phone, reduced in _REDUCED.items():
        if phone in names and reduced.upper() not in names:
            names[phone].append(reduced)
    return names


def _is_of_segment(feature: str) -> bool:
    """Whether the feature's path goes down as many levels as it goes up."""
    steps = feature.split(".")[:-1]
    return steps.count("parent") == steps.count("daughter1") + steps.count("daughtern")


def _asks_for_a_phone(feature: str) -> bool:
    name = feature.rpartition(".")[2]
    return name == "syl_vowel" or (name == "name" and _is_of_segment(feature))


def beyond_festival(tree: Tree) -> list[str]:
    """The own features, such as tones and tiers, that the tree asks about. Festival and Flite cannot."""
    asked = [tree.fields[column].name for column in tree.asked]
    names = {feature.rpartition(".")[2] for feature in asked if _is_of_segment(feature)}
    unlisted = names.difference(SEGMENT_FEATURES)
    return sorted(name for name in unlisted if not name.startswith(("ph_", "lisp_")))


def without_own_questions(tree: Tree) -> tuple[Tree, np.ndarray]:
    """The tree with each question that is `beyond_festival` replaced by its heavier branch.

    Also gives (nodes,): the old node that now stands in each place.
    """
    names, standing = beyond_festival(tree), np.arange(len(tree))
    if not names:
        return tree, standing
    is_own = np.array([field.name.rpartition(".")[2] in names for field in tree.fields])
    nodes = np.flatnonzero(is_own[tree.column] & ~tree.is_leaf).tolist()
    for node in reversed(nodes):  # children first, as they may give way too
        standing[node] = standing[max(tree.children(node), key=tree.weight.__getitem__)]
    return replace(tree, **{name: getattr(tree, name)[standing] for name in NODE_ARRAYS}), standing


def for_festival(tree: Tree, phoneset: PhoneSet) -> Tree:
    """The same tree in terms of phone names, unless Festival has this very phone set.

    Its `ph_` features would be missing there, or differ, so each such question becomes a list of phones.
    """
    if phoneset.in_festival:
        return tree
    seen = {value for field in tree.fields if _asks_for_a_phone(field.name) for value in field.values or ()}
    names = festival_names(phoneset, {*seen, *phoneset.phones, "0"} - _unused(phoneset, seen))
    phone_of = {name: phone for phone in sorted(names) for name in names[phone]}
    fields, kind, operand = list(tree.fields), tree.kind.copy(), tree.operand.copy()
    runs, size = [tree.switches], len(tree.switches)  # a SWITCH's operand is where its run starts
    for column, field in enumerate(tree.fields):
        path, _, last = field.name.rpartition(".")
        # `answers` gets the old feature's value for each of Festival's names.
        if last.startswith("ph_"):
            answers = [phoneset.value(phone, last.removeprefix("ph_")) for phone in phone_of.values()]
            fields[column] = Field(f"{path}.name".lstrip("."), tuple(phone_of))
        elif _asks_for_a_phone(field.name):
            answers = list(phone_of.values())
            fields[column] = Field(field.name, tuple(phone_of))
        else:
            continue
        for node in np.flatnonzero((tree.column == column) & ~tree.is_leaf).tolist():
            wanted = set(tree.branch_values(node))
            # The branch for each name, 0 for yes and 1 for no, and last for a name that is not listed.
            run = np.array([answer not in wanted for answer in [*answers, None]], np.int32)
            if (run == 0).sum() == 1:
                kind[node], operand[node] = IS, run.argmin()
            else:
                kind[node], operand[node] = SWITCH, size
                runs.append(run)
                size += len(run)
    return replace(tree, fields=tuple(fields), kind=kind, operand=operand, switches=np.concatenate(runs))


def _unused(phoneset: PhoneSet, seen: set[str]) -> set[str]:
    """ARPAbet's own symbols for the reduced vowels, where the corpus does without them."""
    return {name.upper() for name in _REDUCED.values()} - seen if phoneset.name == "arpabet" else set()
