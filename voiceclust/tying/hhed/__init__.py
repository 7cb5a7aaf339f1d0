"""HHEd's clustering and unseen-model steps: `editor` runs the commands, `growing` is TB, and `unseen` AU and CO."""

import math
import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from voiceclust.errors import VoiceclustError
from voiceclust.formats.files import StrPath, check_writable
from voiceclust.formats.htk import NeedsRealHhed
from voiceclust.formats.htk.hhed_script import read_script
from voiceclust.formats.htk.htk_config import read_hhed_config
from voiceclust.formats.htk.htk_lists import model_list_kind, read_model_list
from voiceclust.formats.hts_trees import TREES_FILE, HtsTree
from voiceclust.formats.mmf import read_mmf
from voiceclust.formats.mmf.writer import MMF_FILE, write_mmf
from voiceclust.tying.hhed.editor import Editor


def hhed(
    script: StrPath,
    model_list: StrPath,
    *,
    models: Sequence[StrPath],
    output: StrPath,
    configs: Sequence[StrPath] = (),
    binary: bool = False,
    mdl: bool = False,
    mdl_factor: float | None = None,
    leaves: int | None = None,
    min_variance: float | None = None,
    ignore_stream_weights: bool = False,
    name_trees_by_pattern: bool = False,
    single_tree: bool = False,
    workers: int | None = None,
    trace: Callable[[str], object] = lambda message: None,
    warn: Callable[[str], object] = lambda message: None,
) -> list[HtsTree]:
    """Run an HHEd edit script, and return the trees grown or loaded. Files are written once it has all run.

    Args:
        script, model_list: HHEd's two arguments: the edit script, and the list of the models' names.
        models, output: The MMFs to load (-H), and the one to write (-w), which may be one of them.
        configs: Configuration files (-C). The parameters below win over their settings.
        binary: Write the models in binary (-B).
        mdl, mdl_factor: Stop by minimum description length (-m) in place of TB's threshold. A factor (-a)
            implies it; the usual one is 1.
        leaves: Stop each tree at this many leaves instead.
        min_variance: The floor of a stream that has no varFloor macro (-v); by default 1e-6.
        ignore_stream_weights: Let all streams count alike in a question's gain (-i).
        name_trees_by_pattern: Head a tree with TB's patterns even where its models share a centre phone
            (-p).
        single_tree: Let every tree serve the unseen models of all phones (-s).
        workers: Threads; by default one a core.
        trace, warn: Called with a line of progress, and with a line about something doubtful.
    """
    commands, config = read_script(script), read_hhed_config(configs)
    config = replace(
        config,
        apply_mdl=mdl or mdl_factor is not None or config.apply_mdl,
        mdl_factor=config.mdl_factor if mdl_factor is None else mdl_factor,
        min_variance=config.min_variance if min_variance is None else min_variance,
        ignore_stream_weights=ignore_stream_weights or config.ignore_stream_weights,
        name_trees_by_pattern=name_trees_by_pattern or config.name_trees_by_pattern,
        single_tree=single_tree or config.single_tree,
    )
    if leaves is not None and (mdl or mdl_factor is not None):
        raise VoiceclustError("stop by MDL or by a number of leaves, not both")
    if leaves is not None and leaves < 1:
        raise VoiceclustError(f"the number of leaves must be a number from 1 up, not {leaves}")
    for what, number in (("MDL factor", config.mdl_factor), ("least variance", config.min_variance)):
        if not 0 <= number < math.inf:
            raise VoiceclustError(f"the {what} must be a number from 0 up, not {number}")
    check_writable(output, MMF_FILE)
    for command in commands:
        if command.name == "ST":
            check_writable(command.text, TREES_FILE)
        if command.name == "CO" and Path(command.text).exists():
            check_writable(command.text, model_list_kind(read_model_list(model_list)))
        if command.name in ("LS", "LT", "AU") and not Path(command.text).exists():
            cause = f"{command.name} needs {command.text}, which does not exist"
            raise VoiceclustError(cause, script, command.line)

    editor = Editor(read_mmf(*models), config, leaves=leaves, workers=workers, trace=trace, warn=warn)
    editor.use_list(model_list)
    for command in commands:
        try:
            editor.run(command)
        except VoiceclustError as error:
            kind = NeedsRealHhed if isinstance(error, NeedsRealHhed) else VoiceclustError
            raise kind(f"{command.name} {command.text}: {error}", script, command.line) from None
    byte_order = "<" if config.natural_write_order and sys.byteorder == "little" else ">"
    write_mmf(output, editor.models, byte_order=byte_order if binary or config.save_binary else None)
    for write in editor.pending_writes:
        write()
    return editor.trees
