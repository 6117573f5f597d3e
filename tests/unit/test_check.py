"""`hfpatch check`: every format gives the clean file's answer, and bad input gets one message."""

import io
import json
import random
import sys

import pytest

from hfpatch.catalog import gate
from hfpatch.catalog.matrix import load_matrix
from hfpatch.catalog.releases import load_releases, releases_as_of
from hfpatch.project import files

MATRIX = load_matrix()
PINS = {"torch": "2.0.1", "accelerate": "0.21.0", "transformers": "4.31.0"}
PLAIN = "".join(f"{name}=={version}\n" for name, version in PINS.items())
FORMATS = {
    "requirements.txt": PLAIN,
    "typed.txt": (
        "# ours\n\nPyTorch == 2.0.1+cu118 ; python_version >= '3'\ntorch==1.13.1; python_version < '3'\n--pre\n"
        "-f https://example.org/wheels\nAccelerate==0.21  # keep\ntransformers[torch, ja]>=4.31.0,\\\n  <4.31.1\n"
        "-e .\n./vendor/tool\nsentence-transformers==2.2.2\npytz>=2013b\ngit+https://example.org/x/tool.git@main\n"
    ),
    "hashed.txt": PLAIN.replace("\n", " \\\n    --hash=sha256:00 \\\n    --hash=sha256:11\n    # via x\n"),
    "urls.txt": (
        "torch @ https://example.org/cu118/torch-2.0.1%2Bcu118-cp310-cp310-linux_x86_64.whl#sha256=00\n"
        "./wheels/accelerate-0.21.0-py3-none-any.whl\nhttps://example.org/transformers-4.31.0.tar.gz\n"
    ),
    "pasted.txt": f"(ml) ada@box:~/work$ pip freeze\n{PLAIN}(ml) ada@box:~/work$ \n",
    "powershell.txt": f"PS C:\\work> python -m pip freeze\n{PLAIN}PS C:\\work>\n",
    "pip-list.txt": (
        "$ pip list\nPackage      Version     Editable project location\n------------ ----------- ----\n"
        "accelerate   0.21.0\nmine 0.1 /home/ada/my work\ntorch        2.0.1+cu118\ntransformers 4.31.0\n\n"
        "[notice] A new release of pip is available: 23.2.1 -> 25.0\n"
    ),
    "conda-list.txt": (
        "# packages in environment at /opt/ml:\n#\n# Name   Version   Build  Channel\n"
        "_libgcc_mutex 0.1 main\naccelerate 0.21.0 pypi_0 pypi\nopenssl 1.1.1w h7f8727e_0\npython 3.10.13 h955ad1f_0\n"
        "pytorch 1.13.1 py3.10_cuda11.7_0 pytorch\ntorch 2.0.1 pypi_0 pypi\n"
        "transformers 4.31.0 pyhd8ed1ab_0 conda-forge\n"
    ),
    "export.txt": "accelerate=0.21.0=pypi_0\npytorch=2.0.1=py3.10_cpu_0\ntransformers=4.31.0=pypi_0\ntz=2023c=h0\n",
    "environment.yml": (
        "name: ml\nchannels: [pytorch]\ndependencies:\n  - python=3.10\n  - pytorch::pytorch=2.0.1=py3.10_cpu_0\n"
        "  - transformers=4.28\n  - pip:\n    - accelerate==0.21.0\n    - transformers==4.31.0\n"
    ),
    "pyproject.toml": f"[project]\nname = 'x'\ndependencies = {json.dumps(PLAIN.split())}\n",
    "poetry/pyproject.toml": (
        '[tool.poetry.dependencies]\npython = "^3.8"\naccelerate = "^0.21"\ntorch = [\n'
        '  {version = "2.0.1", python = ">=3.8"}, {version = "1.13.1", python = "<3.8"}]\n'
        '[tool.poetry.group.train.dependencies]\ntransformers = {version = "~4.31", extras = ["torch"]}\n'
    ),
    "Dockerfile": f"FROM python:3.10\nRUN apt-get update && \\\n  # ours\n  pip install -q {' '.join(PLAIN.split())}\n",
    "setup.cfg": "[metadata]\nname = x\n[options]\ninstall_requires =\n    " + PLAIN.replace("\n", "\n    "),
    "uv.lock": (
        'version = 1\nrequires-python = ">=3.8"\n\n[options]\nresolution-mode = "highest"\n'
        + "".join(f'\n[[package]]\nname = "{name}"\nversion = "{version}"\n' for name, version in PINS.items())
        + '\n[[package]]\nname = "torch"\nversion = "1.13.1"\nresolution-markers = ["python_full_version < \'3.8\'"]\n'
    ),
    "pylock.toml": (
        'lock-version = "1.0"\nextras = ["gpu"]\n'
        + "".join(f'\n[[packages]]\nname = "{name}"\nversion = "{version}"\n' for name, version in PINS.items())
        + '\n[[packages]]\nname = "torch"\nversion = "2.4.1"\nmarker = "\'gpu\' in extras"\n'
    ),
    "pdm.lock": (
        '[metadata]\ngroups = ["default"]\n\n[[metadata.targets]]\nrequires_python = ">=3.8"\n'
        + "".join(f'\n[[package]]\nname = "{name}"\nversion = "{version}"\n' for name, version in PINS.items())
        + '\n[[package]]\nname = "torch"\nversion = "2.4.1"\nmarker = "python_version < \'3\'"\n'
    ),
    "pixi.lock": (
        "version: 6\nenvironments:\n  default:\n    packages:\n      osx-arm64:\n"
        "      - conda: https://conda.anaconda.org/conda-forge/osx-arm64/pytorch-2.4.1-cpu_0.conda\n      linux-64:\n"
        "      - conda: https://conda.anaconda.org/conda-forge/linux-64/pytorch-2.0.1-cpu_py310_0.conda\n"
        "      - conda: https://conda.anaconda.org/conda-forge/noarch/accelerate-0.21.0-pyhd8ed1ab_0.tar.bz2\n"
        "      - pypi: https://files.pythonhosted.org/packages/21/transformers-4.31.0-py3-none-any.whl\npackages: []\n"
    ),
    "poetry.lock": (
        "".join(f'\n[[package]]\nname = "{name}"\nversion = "{version}"\n' for name, version in PINS.items())
        + '[metadata]\npython-versions = "^3.8"\n'
    ),
}
SAVED_AS = {
    "utf-8": lambda text: text.encode(),
    "bom-crlf": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "unmarked-utf-16": lambda text: text.encode("utf-16-be"),
    "code-page": lambda text: f"{text}\n# caf\xe9\n".encode("cp1252"),
    "blank-lines": lambda text: f"\n\n{text}\n\n".encode(),
}


def versions(report):
    return {name: (each["version"] or "").partition("+")[0] for name, each in report["packages"].items()}


def by_id(report):
    return {each["id"]: each for each in (*report["patches"], *report["advisories"])}


@pytest.mark.parametrize("saved_as", SAVED_AS)
@pytest.mark.parametrize("name", FORMATS)
def test_every_format_gives_the_same_answer(check, name, saved_as):
    report = check({name: SAVED_AS[saved_as](FORMATS[name])}, code=None)  # the Python decides on numpy, and so on that
    assert versions(report).items() >= PINS.items()
    decided = [each for each in MATRIX.patches if PINS.keys() >= set(each.packages)]
    needed = {each.id for each in decided if gate.affected(each, PINS, MATRIX.oldest).state == "waiting"}
    assert by_id(report).keys() & {each.id for each in decided} == needed


@pytest.mark.parametrize("name", FORMATS)
def test_standard_input_is_told_by_its_content(check, name, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(FORMATS[name].encode())))
    assert versions(check({}, "--json", code=None)).items() >= PINS.items()


def test_includes_and_constraints(check):
    contents = {
        "requirements.txt": "-r parts\\base.txt\n--constraint=parts/limits.txt\n-r parts/base.txt\n",
        "parts/base.txt": "transformers==4.31.0\naccelerate\n-r empty.txt\n",
        "parts/empty.txt": "",
        "parts/limits.txt": "accelerate<0.22\npeft==0.4.0\n",
    }
    found = versions(check(contents))
    assert (found["accelerate"], "peft" in found) == ("0.21.0", False)


@pytest.mark.parametrize(
    ("text", "python", "accelerate"),
    [
        ("transformers==4.32.0\naccelerate", "3.9", "1.10.1"),
        ("transformers==4.32.0\naccelerate", "3.8", "1.0.1"),
        ("transformers[torch]==4.32.0", "3.9", "1.10.1"),
        ("torch==2.1.2\nnumpy<2\ntransformers==4.36.2\npeft", "3.11", "1.15.0"),  # 1.16.0 asks for a newer torch
        ("transformers==4.36.2\ntrl==0.7.4", "3.9", "1.10.1"),
    ],
)
def test_what_floats_is_judged_as_a_fresh_install_takes_it(check, text, python, accelerate):
    report = check({"r.txt": text}, "r.txt", "--python", python, "--json")
    assert (versions(report)["accelerate"], report["packages"]["accelerate"]["assumed"]) == (accelerate, True)
    assert by_id(report)["accelerator-takes-loader-options"]["pin"] == "accelerate<1"
    shown = check({}, "r.txt", "--python", python)
    assert "assumed" in shown and releases_as_of() in shown


def test_a_fresh_install_backtracks(check):
    """The tokenizers of transformers 4.34 hold huggingface_hub back, and that holds accelerate back."""
    report = check({"r.txt": "transformers==4.34.1\naccelerate"}, "r.txt", "--python=3.10", "--json")
    assert (versions(report)["accelerate"], versions(report)["huggingface-hub"]) == ("0.32.1", "0.17.3")
    assert by_id(report)["accelerate-needs-newer-hub"]["pin"] == "accelerate<0.32"


@pytest.mark.parametrize(
    "line",
    [
        "transformers @ git+https://ada:secret@example.org/huggingface/transformers.git@v4.31.0",
        "-e git+https://example.org/fork/tf.git@main#egg=transformers",
        "git+https://example.org/huggingface/transformers",
        "https://example.org/huggingface/transformers/archive/v4.31.0.tar.gz",
        "-e ./third_party/transformers[torch]",
        "transformers>=99",
    ],
)
def test_what_cannot_be_known_is_said(check, line):
    report = check({"r.txt": f"accelerate==0.29.3\n{line}"}, code=1)
    assert report["verdict"]["starts_with_hfpatch"] is None
    assert report["packages"]["transformers"]["version"] is None
    assert "free-memory-takes-objects" in by_id(report) and "trainer-keeps-offloaded-model" in report["undecided"]
    shown = check({}, "r.txt", code=1)
    assert "The version of transformers cannot be known" in shown and "secret" not in shown


def test_the_exit_status_and_the_order(check):
    shown = check({"r.txt": "torch==2.5.1\ntransformers==4.53.0\naccelerate==1.2.1"}, "r.txt", "--all", code=1)
    titles = [
        "No patch: change",
        "Pin torch>=2.10.0",
        "Silent wrong",
        "Crashes",
        "Or pin accelerate==1.3.0",
        "Fixed only",
    ]
    assert sorted(titles, key=shown.index) == titles
    assert "asks for accelerate>=0.26.0" in check(
        {"r.txt": "transformers==4.45.0\naccelerate==0.21.0"}, "r.txt", code=1
    )
    assert "oldest that is supported" in check({"r.txt": "transformers==4.20.0"}, "r.txt", code=1)
    assert "none of the patched libraries" in check({"r.txt": "numpy\nrequests==2.31.0"}, "r.txt")


def test_tokenizers_without_a_wheel_is_built_not_swapped(check):
    pins = {"requirements.txt": "transformers==4.31.0\naccelerate==0.21.0\n"}
    old, new = (check(pins, "--json", f"--python={it}", "requirements.txt", code=None) for it in ("3.10", "3.12"))
    assert versions(old)["tokenizers"] == versions(new)["tokenizers"] == "0.13.3"
    assert (old["verdict"]["doubts"], old["problems"], new["problems"]) == ([], [], [])
    [doubt] = new["verdict"]["doubts"]
    assert doubt["text"].startswith("tokenizers 0.13.3 has no wheel for Python 3.12")


def test_optional_groups(check):
    text = "[project]\ndependencies = ['transformers==4.31.0']\n"
    text += "[project.optional-dependencies]\nTrain = ['accelerate==0.21']"
    assert "add --extra Train" in check({"pyproject.toml": text}, "pyproject.toml")
    assert versions(check({}, "pyproject.toml", "--extra=train", "--json"))["accelerate"] == "0.21.0"
    assert "no optional group 'trian'" in check({}, "pyproject.toml", "--extra=trian", code=2)


def test_a_folder(check):
    assert "none of uv.lock" in check({"app/README": "x"}, "app", code=2)
    assert "pip freeze | hfpatch check -" in check({"app/setup.py": "open('ran', 'w')"}, "app", code=2)
    contents = {
        "app/pyproject.toml": "[tool.ruff]",
        "app/requirements-dev.txt": "ruff",
        "app/requirements/train.txt": PLAIN,
    }
    report = check(contents, "app", "--json", "--python=3.8")
    assert report["files"] == ["app/requirements/train.txt"] and "app/pyproject.toml" in report["notes"][0]
    assert check({"app/uv.lock": FORMATS["uv.lock"]}, "app", "--json", "--python=3.8")["files"] == ["app/uv.lock"]


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        ({"r.txt": " \n"}, "r.txt: it is empty"),
        ({"r.txt": bytes(range(256)) * 4}, "r.txt: this is a binary file"),
        ({"r.txt": "numpy\nplease install \033[31mtorch"}, "r.txt:2: 'please install torch' is not a requirement"),
        ({"r.txt": "transformers=>4"}, "r.txt:1: 'transformers=>4' is not a requirement"),
        ({"r.txt": "torch===new"}, "r.txt:1: 'torch===new' does not name a version"),
        ({"r.txt": "--frobnicate"}, "r.txt:1: '--frobnicate' is not an option"),
        (
            {"r.txt": "accelerate==0.21.0\nnumpy\nAccelerate>=0.25"},
            "r.txt:1: accelerate==0.21.0 contradicts accelerate>=0.25 at r.txt:3",
        ),
        ({"r.txt": "torch>=2,<1"}, "contradicts itself"),
        ({"r.txt": "numpy\n-r gone.txt"}, "r.txt:2: the included file ./gone.txt does not exist"),
        ({"r.txt": "-r s.txt", "s.txt": "\n-c r.txt"}, "s.txt:2: including r.txt makes a cycle"),
        ({"r.txt": "#" * (files.MOST_MEGABYTES * 2**20 + 1)}, "r.txt: this is over the limit of 10 MB"),
        ({"setup.py": "raise SystemExit"}, "never runs it"),
        ({"p.toml": "[project]\nname = = 1"}, "p.toml:2: not valid TOML"),
        ({"p.toml": "[project]\n\ndependencies = 'torch'"}, "p.toml:3: 'dependencies' does not have the form"),
        ({"p.toml": "[project]\ndependencies = [\n'torch=2',\n]"}, "p.toml:3: 'torch=2' is not a requirement"),
        ({"p.toml": "a = " + "[" * 5000}, "p.toml: not valid TOML"),
        ({"e.yml": "dependencies:\n - a\n- b: ["}, "e.yml:3: not valid YAML"),
        ({"e.yml": "[" * 5000}, "e.yml: not valid YAML"),
        ({"e.yml": "name: x"}, "e.yml:1: a list named 'dependencies'"),
        ({"setup.cfg": "[options]\nnonsense"}, "setup.cfg:2: not a valid setup.cfg"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_gets_one_message(check, contents, message):
    assert message in check(contents, code=2)


def test_any_library_of_the_matrix_is_resolved_and_judged(check):
    report = check({"r.txt": "datasets==2.14.4"})
    assert "datasets-load-from-local-cache" in by_id(report)  # through the fsspec that a fresh install takes
    assert "datasets-load-from-local-cache" not in by_id(check({"r.txt": "datasets==2.14.4\nfsspec==2023.9.2"}))


def test_a_missing_file(check):
    assert "gone?.txt: cannot be read: No such file" in check({}, "gone\a.txt", code=2)


@pytest.mark.parametrize("name", FORMATS)
def test_no_damage_to_a_file_gives_a_traceback(check, name):
    chance = random.Random(name)
    scraps = [*"[]{}=<>!~^*,;:@#\\\"'-|.\n\t\0 ", "\033[2J", "-r ", "9" * 5000, "torch", "\u202e", "= 1\n", "- "]
    for _ in range(40):
        text = FORMATS[name]
        for _ in range(chance.randint(1, 3)):
            at = chance.randrange(len(text))
            text = text[:at] + chance.choice(scraps) + text[at + chance.choice((0, 0, 1, 6)) :]
        check({name: text}, name, code=None)


def test_any_release_is_read_back_however_it_is_spelt(check):
    chance = random.Random(0)
    for _ in range(40):
        chosen = {name: chance.choice(list(load_releases()[name])) for name in PINS}
        rows = ["", "# a comment", "numpy"]
        for name, version in chosen.items():
            spelt = "".join(chance.choice((letter, letter.upper())) for letter in name)
            form = chance.choice(
                ["{}=={}", "{} == {}  # why", "{}[x]=={};python_version>'2'", "{}\xa0==\\\n{}", "{}\t{}"]
            )
            rows.append(form.format(spelt, version))
        chance.shuffle(rows)
        data = SAVED_AS[chance.choice(list(SAVED_AS)[:4])]("\n".join(rows))
        assert versions(check({"r.txt": data}, code=None)).items() >= chosen.items(), rows
