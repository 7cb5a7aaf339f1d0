"""HHEd's clustering. `editor` runs a script, `growing` does its TB command, and `unseen` its AU and CO."""

import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from voiceclust.errors import VoiceclustError, warn
from voiceclust.formats.files import StrPath, check_writable
from voiceclust.formats.htk import NeedsRealHhed
from voiceclust.formats.htk.hhed_script import has_clustering, read_script
from voiceclust.formats.htk.htk_config import HhedConfig, read_hhed_config
from voiceclust.formats.htk.htk_lists import model_list_kind, read_model_list
from voiceclust.formats.hts_trees import TREES_FILE, HtsTree
from voiceclust.formats.mmf import read_mmf
from voiceclust.formats.mmf.writer import MMF_FILE, write_mmf
from voiceclust.tying.clustering import require_at_least
from voiceclust.tying.hhed.editor import Editor

_PASSED_ON = "VOICECLUST_HHED_PASSED_ON"  # We set this for the real HHEd, to notice if that is us again.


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
    real_hhed: StrPath | None = None,
    trace: Callable[[str], object] = lambda message: None,
) -> list[HtsTree]:
    """Run an HHEd edit script. No file is written until the whole script has run.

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
        real_hhed: The HHEd of HTK or HTS, which runs a script that has no TB or that needs what only it can do.
        trace: Is called with a line of progress for each tree.

    Returns:
        The trees that were grown or loaded, or none if the real HHEd ran the script.

    Example:
        >>> from pathlib import Path
        >>> states = "<NUMSTATES> 3 <STATE> 2 <MEAN> 1 {} <VARIANCE> 1 1 <TRANSP> 3 0 1 0 0 0.6 0.4 0 0 0"
        >>> files = {
        ...     "untied.mmf": "~o <VECSIZE> 1 <USER><DIAGC>"
        ...     + "".join(f' ~h "{n}" <BEGINHMM> {states.format(m)} <ENDHMM>' for n, m in (("a", 0), ("s", 9))),
        ...     "list": "a\\ns",
        ...     "stats": '1 "a" 4 40\\n2 "s" 5 50',
        ...     "tie.hed": 'RO 10 stats QS "Vowel" {a} TB 0 s2_ {*.state[2]}',
        ... }
        >>> sizes = [Path(name).write_text(text) for name, text in files.items()]
        >>> voiceclust.hhed("tie.hed", "list", models=["untied.mmf"], output="tied.mmf")[0].questions[0].name
        'Vowel'
    """
    if leaves is not None and (mdl or mdl_factor is not None):
        raise VoiceclustError("stop by MDL or by a number of leaves, not both")
    # Each of HHEd's flags overrides one of its settings. The real HHEd would need them as arguments.
    settings: dict[str, Any] = {}
    arguments: list[Any] = []
    for flag, setting, is_on in (
        ("-B", "save_binary", binary),
        ("-m", "apply_mdl", mdl or mdl_factor is not None),
        ("-i", "ignore_stream_weights", ignore_stream_weights),
        ("-p", "name_trees_by_pattern", name_trees_by_pattern),
        ("-s", "single_tree", single_tree),
    ):
        if is_on:
            settings[setting] = True
            arguments.append(flag)
    for flag, setting, number in (("-a", "mdl_factor", mdl_factor), ("-v", "min_variance", min_variance)):
        if number is not None:
            settings[setting] = number
            arguments += [flag, number]
    for flag, paths in (("-C", configs), ("-H", models), ("-w", [output])):
        arguments += [word for path in paths for word in (flag, path)]
    trees: list[HtsTree] = []

    def edit() -> None:
        config = replace(read_hhed_config(configs), **settings)
        trees.extend(_edit(script, model_list, models, output, config, leaves, workers, trace))

    if real_hhed is None:
        edit()
    elif status := run_or_pass_on(edit, real_hhed, list(map(str, [*arguments, script, model_list])), leaves):
        raise VoiceclustError(f"failed with the exit status {status}", real_hhed)
    return trees


def run_or_pass_on(
    edit: Callable[[], None], real_hhed: StrPath, arguments: Sequence[str], leaves: int | None
) -> int:
    """Call `edit` if the script clusters and we can run it, or else the real HHEd. Returns the exit status."""
    if _PASSED_ON in os.environ:
        raise VoiceclustError("--real-hhed leads back to voiceclust; name the HHEd of HTK or HTS")
    # HHEd's last two arguments are the script and the list.
    if len(arguments) >= 2 and Path(arguments[-2]).is_file() and has_clustering(arguments[-2]):
        try:
            edit()
            return 0
        except NeedsRealHhed as error:
            if leaves:  # HHEd cannot stop its trees at a number of leaves.
                raise
            warn(f"{error}. Passing the call on to {real_hhed}")
    if not (program := shutil.which(real_hhed)):
        raise VoiceclustError("is not a program; --real-hhed names the HHEd of HTK or HTS", real_hhed)
    sys.stdout.flush()
    status = subprocess.call([program, *arguments], env={**os.environ, _PASSED_ON: "1"})
    return status if status >= 0 else 128 - status  # Shells report a signal in this way.


def _edit(
    script: StrPath,
    model_list: StrPath,
    models: Sequence[StrPath],
    output: StrPath,
    config: HhedConfig,
    leaves: int | None,
    workers: int | None,
    trace: Callable[[str], object],
) -> list[HtsTree]:
    commands = read_script(script)
    if leaves is not None:
        require_at_least(1, leaves, "the number of leaves")
    require_at_least(0, config.mdl_factor, "the MDL factor")
    require_at_least(0, config.min_variance, "the least variance")
    check_writable(output, MMF_FILE)
    for command in commands:
        if command.name == "ST":
            check_writable(command.text, TREES_FILE)
        if command.name == "CO" and Path(command.text).exists():
            check_writable(command.text, model_list_kind(read_model_list(model_list)))
        if command.name in ("LS", "LT", "AU") and not Path(command.text).exists():
            cause = f"{command.name} needs {command.text}, which does not exist"
            raise VoiceclustError(cause, script, command.line)

    editor = Editor(read_mmf(*models), config, leaves=leaves, workers=workers, trace=trace)
    editor.use_list(model_list)
    for command in commands:
        try:
            editor.run(command)
        except VoiceclustError as error:
            kind = NeedsRealHhed if isinstance(error, NeedsRealHhed) else VoiceclustError
            raise kind(f"{command.name} {command.text}: {error}", script, command.line) from None
    byte_order = "<" if config.natural_write_order and sys.byteorder == "little" else ">"
    write_mmf(output, editor.models, byte_order=byte_order if config.save_binary else None)
    for write in editor.pending_writes:
        write()
    return editor.trees
