"""Every option of every command is a keyword of its function, as python.md promises."""

import argparse
import inspect
import typing

import pytest

import voiceclust
from voiceclust.cli import COMMANDS, main

# A command's function has the command's own name, unless it is listed here.
FUNCTIONS = {
    "c45": "run_c45",
    "cart": "run_cart",
    "classify": "classify_cases",
    "estdir": "make_estdir",
    "lookup": "Voice.lookup",
    "prompts": "choose_prompts",
    "questions": "make_questions",
    "report": "write_report",
    "speechd": "add_to_speechd",
    "studio": "open_studio",
    "xval": "cross_validate",
}
# These options only choose what a command prints. Its function returns all of that.
PRINTING = {"--help", "--json", "lookup --path", "lts --say"}
# These are the original programs' flags. Those that have an effect have keywords with longer names.
ORIGINAL_FLAGS = {
    "c45": "-f -u -s -g -m -c -t -w -i -b -p -v",
    "xval": "-s -g -m -c -t -w -i -b",
    "hhed": "-H -w -M -B -C -m -a -i -v -T -A -V -p -s -D -r",
    "wagon": "-dtree -heap -cos",
    "wagon_test": "-heap",
}


class Parsing(Exception):
    """Stops a command when it starts to parse, and carries its parser."""


def options_of(words):
    """Each option of a command and of its sub-commands, with the words that name the command."""

    def stop(parser, arguments):
        # A parser of sub-commands is allowed to run, so that the sub-command's own parser is reached.
        if arguments:
            return parse_args(parser, arguments)
        raise Parsing(parser)

    parse_args = argparse.ArgumentParser.parse_args
    with pytest.MonkeyPatch.context() as patch, pytest.raises(Parsing) as stopped:
        patch.setattr(argparse.ArgumentParser, "parse_args", stop)
        patch.setattr(argparse.ArgumentParser, "parse_intermixed_args", stop)
        main(words)
    for action in stopped.value.args[0]._actions:
        if action.option_strings:
            yield words, action
        elif action.dest == "action":
            for choice in action.choices:
                yield from options_of([*words, choice])


def keywords_of(function):
    """The keywords that a function declares. Those behind an untyped `**options` do not count."""
    for parameter in inspect.signature(function).parameters.values():
        if parameter.kind != parameter.VAR_KEYWORD:
            yield parameter.name
        elif typing.get_origin(parameter.annotation) is typing.Unpack:
            yield from typing.get_args(parameter.annotation)[0].__annotations__


@pytest.mark.parametrize("command", COMMANDS)
def test_every_option_of_a_command_is_a_keyword_of_its_function(command):
    lacking, options = [], list(options_of([command]))
    for words, action in options:
        flag = max(action.option_strings, key=len)
        if {flag, f"{command} {flag}"} & PRINTING or flag in ORIGINAL_FLAGS.get(command, "").split():
            continue
        function = voiceclust
        for name in [*FUNCTIONS.get(command, command).split("."), *words[1:]]:
            function = getattr(function, name)
        # `--no-sound` is `sound=False`, and a repeated `--feature` is the dictionary `features`.
        keyword = flag.lstrip("-").removeprefix("no-").replace("-", "_")
        if {"feature": "features"}.get(keyword, keyword) not in keywords_of(function):
            lacking.append(" ".join([*words, flag]))
    assert options
    assert lacking == []


def test_pack_finds_a_moved_corpus_for_an_open_voice(small_corpus, tmp_path):
    voice = voiceclust.build(small_corpus, workers=1)
    moved = small_corpus.rename(tmp_path / "moved")
    with pytest.raises(voiceclust.VoiceclustError):
        voiceclust.pack(voice, tmp_path / "packed.voice")
    assert voiceclust.pack(voice, tmp_path / "packed.voice", audio=moved).size() > 100_000
