import json
import re
from pathlib import Path

import pytest
from packaging.version import Version

import hfpatch
from hfpatch.catalog.compiled import all_rows
from hfpatch.catalog.entries import MatrixError
from hfpatch.catalog.matrix import load_matrix, parse_matrix
from hfpatch.catalog.releases import load_releases
from lab import index
from lab.environments import quick
from lab.sweep import cover
from lab.sweep.edges import claimed, edges

MATRIX = load_matrix()
PACKAGE = Path(hfpatch.__file__).parent
GOOD = {
    "id": "good",
    "folder": "a",
    "kind": "crash",
    "module": "accelerate",
    "affects": [{"accelerate": "<1"}],
}


def parse(*entries):
    return parse_matrix(json.dumps({"libraries": {"accelerate": {"modules": ["accelerate"]}}, "patches": entries}))


def test_the_matrix_is_whole():
    assert MATRIX.broken == {}
    assert set(MATRIX.judged) <= set(load_releases()), "a misspelt name, or run: python -m lab sweep ID"


def test_the_index_equals_the_matrix():
    assert {row.entry for row in all_rows()} == {*MATRIX.patches, *MATRIX.advisories}
    files = [*(PACKAGE / "catalog" / "index").glob("*.py"), PACKAGE / "_watched.py"]
    written = {file: file.read_text() for file in files}
    assert written == index.files(PACKAGE.parent), "run: python -m lab docs"


@pytest.mark.parametrize("name", ["patch.py", "probe.py", "README.md"])
def test_entries_and_files_pair_off(name):
    entries = MATRIX.patches if name == "patch.py" else MATRIX.patches + MATRIX.advisories
    folders = {".".join(file.parent.relative_to(PACKAGE.parent).parts) for file in (PACKAGE / "bugs").rglob(name)}
    assert folders == {entry.package for entry in entries}


OWNERS = [file for file in PACKAGE.glob("bugs/*/*.py") if "(Stage):" in file.read_text() and file.name != "_loop.py"]


def test_only_its_owner_names_a_crowded_function_and_each_fix_on_it_has_a_stage():
    owned = dict(each for file in OWNERS for each in re.findall(r'^([A-Z_]+) = ("[\w.:]+")', file.read_text(), re.M))
    assert len(OWNERS) == 7
    strays = [
        (file.parent.name, name)
        for file in {*PACKAGE.glob("bugs/**/*.py")} - {*OWNERS}
        for name, target in owned.items()
        if re.search(rf"wrap\w*\(\s*({re.escape(target)}|{name}\b(?!,\s+stage=(?!Nesting)))", file.read_text())
    ]
    assert strays == []


def test_each_patch_says_since_which_release_it_exists():
    assert MATRIX.since.keys() == {entry.id for entry in MATRIX.patches}
    assert max(map(Version, MATRIX.since.values())) <= Version(hfpatch.__version__)


def test_a_bug_imports_only_its_own_files_and_the_helpers_of_its_topic_or_library():
    strays = []
    for file in (PACKAGE / "bugs").rglob("*.py"):
        for module, names in re.findall(r"from (hfpatch\.bugs[\w.]*) import (\w+)", file.read_text()):
            named = PACKAGE.parent.joinpath(*module.split("."))
            folder = named if named.is_dir() else named.parent
            is_shared = "._shared" in module or module.endswith("._version") or named.with_suffix(".py") in OWNERS
            if not is_shared and (folder not in file.parents or (folder / names).is_dir()):
                strays.append(f"{file.relative_to(PACKAGE)}: {module}")
    assert strays == []


def test_each_gpu_probe_has_an_entry():
    files = {file.stem.replace("_", "-") for file in (PACKAGE.parent / "tests" / "gpu_probes").glob("[!_]*.py")}
    assert files and files <= {entry.id for entry in MATRIX.patches}


@pytest.mark.parametrize("entry", MATRIX.patches, ids=lambda entry: entry.id)
def test_the_contract_suite_meets_each_patch_on_some_stack(entry):
    assert any(claimed(entry, stack) for stack in [*quick.projects().values(), *quick.beside_projects().values()])


def test_the_quick_stacks_follow_the_matrix():
    assert cover.files() == {quick.COVER_FILE: quick.COVER_FILE.read_text()}, "run: python -m lab docs"


def test_the_edges_of_a_range():
    def releases(text):
        [entry] = parse({**GOOD, "affects": [{"accelerate": text}]}).patches
        return [dict(stack.pins)["accelerate"] for stack in edges(entry)]

    assert releases(">=0.20.1,<0.21.0") == ["0.20.0", "0.20.1", "0.20.3", "0.21.0"]
    assert releases("<0.18.0") == ["0.12.0", "0.17.1", "0.18.0"]
    with pytest.raises(ValueError, match="not a known release"):
        releases("<0.17.5")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"kind": "fatal"}, "the kind 'fatal'"),
        ({"folder": ""}, "'folder' is missing"),
        ({"module": ["accelerate"]}, "'module' is missing or is not text"),
        ({"module": "numpy"}, "the module 'numpy'"),
        ({"afects": []}, "unknown field 'afects'"),
        ({"affects": []}, "'affects' is not a list"),
        ({"affects": {"accelerate": "<1"}}, "'affects' is not a list"),
        ({"affects": [{"Py_Arrow": "<1"}]}, "the package 'Py_Arrow'"),
        ({"affects": [{"accelerate": "<=1"}]}, "is not a range"),
        ({"affects": [{"accelerate": "<1,<2"}]}, "is not a range"),
        ({"affects": [{"accelerate": ">=2,<1"}]}, "holds no release"),
        ({"mismatch": "no"}, "'mismatch' is either true"),
        ({"id": "Bad_Name"}, "lower-case words"),
        ({"id": "crash"}, "the name of a kind"),
    ],
)
def test_a_broken_entry_is_named_and_the_rest_load(change, message):
    broken = {**GOOD, "id": "bad", **change}
    matrix = parse(broken, GOOD)
    assert [entry.id for entry in matrix.patches] == ["good"]
    assert message in matrix.broken[broken["id"]]


def test_entries_without_a_usable_id():
    assert "not a mapping" in parse("text").broken["patches #1"]
    assert parse(GOOD, GOOD).patches == parse(GOOD, GOOD, GOOD).patches == ()


@pytest.mark.parametrize(
    "text",
    [
        "",
        "[]",
        "a: [",
        "patches: []",
        "{libraries: {a: {oldest: x}}, patches: []}",
        "{libraries: {a: {modules: a}}, patches: []}",
        b"\xff\xfe\x00",
    ],
)
def test_a_file_that_is_no_matrix(text):
    with pytest.raises(MatrixError, match=r"compat_matrix\.yaml"):
        parse_matrix(text)
