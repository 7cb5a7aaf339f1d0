import ast
import doctest
import functools
import graphlib
import importlib
import inspect
import re
import shutil
import subprocess
import sys
import warnings

import pytest

import voiceclust
from tests.support import ROOT
from tests.support import voiceclust as run
from voiceclust.cli import COMMANDS, MODULES, main
from voiceclust.errors import warn

# A package imports only from itself and from later rows.
ROWS = [
    ["__main__"],
    ["cli"],
    ["server", "studio"],
    ["web"],
    ["report", "estimators"],
    ["models", "corpus_features"],
    ["synthesis"],
    ["units", "durations", "tying", "tabular", "prompts"],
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
FILES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for path in sorted((ROOT / "voiceclust").rglob("*.py"))
}

# Below the top level, the docs show only these modules, and each stays the home of its names.
DOCUMENTED_MODULES = {
    "estimators", "formats.alignment", "formats.files", "formats.hts_trees", "formats.htsvoice",
    "formats.mmf", "speech.phoneset", "trees.tree", "tying.clustering", "tying.labels",
}  # fmt: skip

PUBLIC_FUNCTIONS = [
    (owner, name)
    for owner in (voiceclust, voiceclust.durations)
    for name in owner.__all__
    if inspect.isfunction(getattr(owner, name))
]
LONGEST_REPR = 500


def imported_modules(source, package):
    """Our modules that some source imports, in any form and anywhere: in functions and for types alone too."""
    for node in ast.walk(ast.parse(source)):
        names = []
        if isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            names = [
                f"{base}.{alias.name}" if f"{base}.{alias.name}" in FILES else base for alias in node.names
            ]
            if base == "voiceclust":  # a public name stands for its home
                public = [getattr(voiceclust, alias.name, None) for alias in node.names]
                names = [getattr(one, "__module__", name) for one, name in zip(public, names, strict=True)]
        elif isinstance(node, ast.Call) and ast.unparse(node.func).endswith("import_module"):
            names = [argument.value for argument in node.args if isinstance(argument, ast.Constant)]
        yield from (name for name in names if name in FILES and name != "voiceclust")


@pytest.fixture(scope="module")
def imports():
    def package(module, path):
        return module if path.name == "__init__.py" else module.rpartition(".")[0]

    return {
        module: set(imported_modules(path.read_text(encoding="utf-8"), package(module, path))) - {module}
        for module, path in FILES.items()
        if module != "voiceclust"
    }


@pytest.mark.parametrize(
    "source",
    [
        "import voiceclust.units.voice",
        "from voiceclust.units import voice",
        "from voiceclust import Voice",
        "def later():\n    from ..units.voice import Voice",
        "importlib.import_module('voiceclust.units.voice')",
    ],
)
def test_every_form_of_import_is_seen(source):
    assert list(imported_modules(source, "voiceclust.trees")) == ["voiceclust.units.voice"]


def test_imports_follow_the_layout(imports):
    upward = [
        f"{module} imports {other}"
        for module, others in imports.items()
        for other in others
        if (own := module.split(".")[1]) != (theirs := other.split(".")[1]) and ROW_OF[theirs] <= ROW_OF[own]
    ]
    assert upward == []


def test_no_imports_go_in_a_circle(imports):
    assert len(list(graphlib.TopologicalSorter(imports).static_order())) == len(imports)


@pytest.mark.parametrize(
    "module", [name for name, path in FILES.items() if ">>>" in path.read_text(encoding="utf-8")]
)
def test_the_examples_in_docstrings_run(module, demo_voice, tmp_path, monkeypatch):
    """An example may use `voiceclust`, data/demo, and demo.voice, which lacks the last ten utterances.

    Each public function must be called by an example, and what it returns must print briefly in a notebook.
    """
    shutil.copy(demo_voice, tmp_path)
    (tmp_path / "data").symlink_to(ROOT / "data")
    monkeypatch.chdir(tmp_path)
    names, returned = {"voiceclust": voiceclust}, {}

    def recording(function):
        def call(*arguments, **keywords):
            returned[function.__name__] = function(*arguments, **keywords)
            return returned[function.__name__]

        return functools.wraps(function)(call)

    for owner, name in PUBLIC_FUNCTIONS:
        if getattr(owner, name).__module__ == module:
            names[name] = recording(getattr(owner, name))
            monkeypatch.setattr(owner, name, names[name])
    flags = doctest.NORMALIZE_WHITESPACE | doctest.ELLIPSIS
    results = doctest.testmod(importlib.import_module(module), extraglobs=names, optionflags=flags)
    assert (results.failed, results.attempted > 0) == (0, True)
    assert returned.keys() == names.keys() - {"voiceclust"}
    lengths = {type(one).__name__: len(repr(one)) for one in our_objects(list(returned.values()), depth=1)}
    assert {name: length for name, length in lengths.items() if length > LONGEST_REPR} == {}


def our_objects(value, depth):
    """Our own objects in a result: the result itself, its items, and its public attributes to some depth."""
    if type(value).__module__.startswith("voiceclust"):
        yield value
        for name, attribute in getattr(value, "__dict__", {}).items():
            if depth and not name.startswith("_"):
                yield from our_objects(attribute, depth - 1)
    elif isinstance(value, list | tuple):
        for item in value[:3]:
            yield from our_objects(item, depth)


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help_with_an_example(command):
    assert f"voiceclust {command} " in run(command, "--help").stdout.partition("example")[2]


def test_version_and_a_misspelt_command():
    assert run("--version").stdout == f"voiceclust {voiceclust.__version__}\n"
    assert "did you mean 'build'" in run("biuld", check=False).stderr


def test_only_one_module_raises_warnings():
    raisers = [name for name, path in FILES.items() if "warnings.warn" in path.read_text(encoding="utf-8")]
    assert raisers == ["voiceclust.errors"]


def test_a_command_prints_each_warning_once_whatever_the_filters(monkeypatch, capsys):
    def doubting(arguments):
        for cause in ("odd", "odd", "also odd"):
            warn(cause, "a.txt", 3)

    monkeypatch.setattr(f"{MODULES['tie']}.main", doubting)
    with warnings.catch_warnings(action="error"):
        assert main(["tie"]) == 0
    start = "voiceclust tie: warning: a.txt:3:"
    assert capsys.readouterr().err == f"{start} odd\n{start} also odd\n"


def test_no_command_starts_by_importing_a_heavy_library():
    statements = "; ".join(f"import {module}" for module in MODULES.values())
    program = f"{statements}; import sys; print(*{{name.split('.')[0] for name in sys.modules}})"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    heavy = {"sklearn", "lightgbm", "pandas", "distributed", "matplotlib", "numba", "scipy", "torch"}
    assert heavy & set(loaded) == set()


def test_the_public_api_is_documented():
    page = (ROOT / "docs/python.md").read_text(encoding="utf-8")
    for name in voiceclust.__all__:
        assert getattr(voiceclust, name).__doc__
        assert f"`{name}" in page


@pytest.mark.parametrize("function", [getattr(*place) for place in PUBLIC_FUNCTIONS])
def test_public_functions_give_their_parameters_their_result_and_an_example(function):
    sections = re.search(r"(?s)\n +Args:\n(.+)\n +Returns:\n.+\n +Example:\n +>>> ", function.__doc__)
    assert sections
    described = " ".join(re.findall(r"(?m)^ +([\w, *]+):", sections[1]))
    assert set(inspect.signature(function).parameters) - set(re.findall(r"\w+", described)) == set()


def test_the_docs_show_only_modules_that_stay():
    pages = [page for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")] if page.name != "internals.md"]
    text = "".join(page.read_text(encoding="utf-8") for page in pages)
    shown = set()
    for path in re.findall(r"\bvoiceclust(?:\.\w+)+", text):
        while path not in FILES:
            path = path.rpartition(".")[0]
        shown.add(path.removeprefix("voiceclust").removeprefix("."))
    assert shown - {"", "durations"} == DOCUMENTED_MODULES


@pytest.mark.parametrize(
    "path",
    [
        "formats.alignment.Alignment", "formats.alignment.Tier", "formats.files.read_text",
        "formats.hts_trees.read_trees", "formats.htsvoice.write_htsvoice", "formats.mmf.read_mmf",
        "speech.phoneset.PhoneSet", "speech.phoneset.described", "trees.tree.Tree", "tying.clustering.Mdl",
        "tying.clustering.tie_states",
    ],
)  # fmt: skip
def test_documented_names_live_where_the_docs_say(path):
    module, _, name = f"voiceclust.{path}".rpartition(".")
    assert getattr(importlib.import_module(module), name).__module__ == module
