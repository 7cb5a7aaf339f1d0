"""Distance matrices that the user brings: one for each unit type."""

from pathlib import Path

from voiceclust.corpus.faults import Fault, raise_all
from voiceclust.errors import VoiceclustError
from voiceclust.executor import Executor
from voiceclust.formats.festival.est_matrix import read_matrix
from voiceclust.units.inventory import Inventory
from voiceclust.units.names import file_stem


def find_matrix_files(folder: Path, inventory: Inventory, executor: Executor) -> list[Path]:
    """Each type's file. All are read once now, so that their faults come together and before the analysis."""
    if not folder.is_dir():
        raise VoiceclustError("is not a folder of matrices", folder)
    tasks = [
        (folder.absolute(), type_.name, len(units))
        for type_, units in zip(inventory.types, inventory.by_type(), strict=True)
    ]
    found = list(executor.map(_checked_file, tasks, label="matrices"))
    raise_all([one for one in found if isinstance(one, Fault)], "the matrices")
    return [one for one in found if isinstance(one, Path)]


def _checked_file(task: tuple[Path, str, int]) -> Path | Fault:
    folder, type_name, units = task
    names = [file_stem(type_name) + suffix for suffix in (".npy", ".disttab")]
    paths = [folder / name for name in names if (folder / name).is_file()]
    if len(paths) != 1:
        return Fault.at("no matrix", f"needs one of {' and '.join(names)}, for {type_name!r}", folder)
    try:
        rows = len(read_matrix(paths[0]))
    except VoiceclustError as error:
        return Fault("unreadable matrix", str(error))
    if rows != units:
        return Fault.at("wrong size", f"has {rows:,} rows for {units:,} units", paths[0])
    return paths[0]
