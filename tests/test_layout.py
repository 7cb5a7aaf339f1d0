import ast
import subprocess
import sys

import pytest

import voiceclust
from tests.support import ROOT
from tests.support import voiceclust as run
from voiceclust.cli.commands import COMMANDS, MODULES

# A package imports only from its own and from later rows.
ROWS = [
    ["__init__", "__main__"],
    ["cli"],
    ["report", "estimators", "models"],
    ["synthesis"],
    ["units", "durations", "tying", "tabular"],
    ["corpus"],
    ["hmm", "text"],
    ["speech", "signal"],
    ["formats"],
    ["executor"],
    ["trees"],
    ["plugins"],
    ["errors"],
]
ROW_OF = {package: number for number, row in enumerate(ROWS) for package in row}


def test_imports_follow_the_layout():
    upward = []
    for path in (ROOT / "voiceclust").rglob("*.py"):
        own = path.relative_to(ROOT / "voiceclust").parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("voiceclust."):
                other = node.module.split(".")[1]
                if other != own and ROW_OF[other] <= ROW_OF[own]:
                    upward.append(f"{path.relative_to(ROOT)} imports {node.module}")
    assert upward == []


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help_with_an_example(command):
    assert f"voiceclust {command} " in run(command, "--help").stdout.partition("example")[2]


def test_version_and_a_misspelt_command():
    assert run("--version").stdout == f"voiceclust {voiceclust.__version__}\n"
    assert "did you mean 'build'" in run("biuld", check=False).stderr


def test_no_command_starts_by_importing_a_heavy_library():
    imports = "; ".join(f"import {module}" for module in MODULES.values())
    program = f"{imports}; import sys; print(*{{name.split('.')[0] for name in sys.modules}})"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert {"sklearn", "lightgbm", "pandas", "distributed", "matplotlib"} & set(loaded) == set()


def test_the_public_api_is_documented():
    page = (ROOT / "docs/python.md").read_text(encoding="utf-8")
    for name in voiceclust.__all__:
        assert getattr(voiceclust, name).__doc__
        assert f"`{name}" in page
