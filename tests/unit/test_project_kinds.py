"""Projects as people keep them: which files count, and what a row of pip's commands leaves installed."""

import json
import time
from pathlib import Path

import pytest

from hfpatch.project import code, files


def lock_row(name, version):
    return f'[[package]]\nname = "{name}"\nversion = "{version}"\n'


def notebook(*cells):
    return json.dumps({"cells": [{"cell_type": "code", "source": each.splitlines(True)} for each in cells]})


PIN = "transformers==4.38.1"
PROJECTS = {
    "Dockerfile": {
        "Dockerfile": 'FROM python:3.10\nARG V=4.38.1\nRUN pip install -U \\\n "transformers==${V}" && true'
    },
    "script": {"install.sh": f"pip install transformers==4.30.0\npython -m pip install --no-cache-dir {PIN}"},
    "Pipfile": {"Pipfile": '[packages]\ntransformers = {version = "==4.38.1"}'},
    "Pipfile.lock": {"Pipfile.lock": json.dumps({"default": {"transformers": {"version": "==4.38.1"}}})},
    "pixi": {"pixi.toml": '[dependencies]\npython = "3.10.*"\n[pypi-dependencies]\ntransformers = "==4.38.1"'},
    "override": {
        "pyproject.toml": f"[project]\ndependencies = ['transformers<4.30']\n"
        f"[tool.uv]\noverride-dependencies = ['{PIN}']"
    },
    "two builds": {
        "uv.lock": lock_row("transformers", "4.38.1") + lock_row("torch", "2.6.0") + lock_row("torch", "2.7.0")
    },
    "nested": {"setup.cfg": "[flake8]", "requirements/full/requirements.txt": PIN},
    "singular": {"requirement.txt": PIN, "setup.py": "setup(install_requires=read())"},
    "setup.py": {"setup.py": f"open('ran', 'w')\nbase = ['{PIN}']\nsetup(install_requires=base + ['tqdm'])"},
    "editable": {"requirements.txt": "-e .", "pyproject.toml": f"[project]\ndependencies = ['{PIN}']"},
    "README": {"README.md": f"# Install\n\n```bash\n$ pip install torch\n$ pip install {PIN} \\\n  tqdm\n```\n"},
    "README, with a later tip": {
        "README.md": f"## Setup\n\n    pip install {PIN}\n\n## FAQ\n```\npip install transformers==4.20.0 <name>\n```"
    },
    "README, in a sentence": {"README.rst": f"Run ``pip install {PIN}`` first. Do not pip install peft."},
    "README, with a second file": {
        "requirements.txt": "transformers",
        "requirements_train.txt": PIN,
        "requirements-dev.txt": "transformers==4.20.0",
        "README.md": "```\ngit clone https://example.org/a/app.git\ncd app\n"
        "pip install -r requirements_train.txt\n```\nFor tests: `pip install -r requirements-dev.txt`",
    },
    "README, with another project": {
        "requirements.txt": PIN,
        "README.md": "```\ngit clone https://example.org/app\ngit clone https://example.org/x\n"
        "cd x\npip install .\n```",
    },
    "notebook": {
        "train.ipynb": notebook(f"%%capture\n%pip install -qU {PIN}", "!echo pip install transformers==4.20.0")
    },
    "inline": {"train.py": f'# /// script\n# dependencies = [\n#   "{PIN}",\n# ]\n# ///\nimport transformers'},
    "pylock": {
        "pylock.toml": 'lock-version = "1.0"\n' + lock_row("transformers", "4.38.1").replace("package", "packages"),
        "pyproject.toml": "[project]\ndependencies = ['transformers']",
    },
    "exclude-newer": {
        "pyproject.toml": "[project]\ndependencies = ['transformers']\n[tool.uv]\nexclude-newer = '2024-02-25'"
    },
    "wildcard": {"requirements.txt": "transformers>=4.38.*,<4.38.2"},
}


@pytest.mark.parametrize("kind", PROJECTS)
def test_each_kind_of_project(check, kind):
    report = check(PROJECTS[kind], ".", "--json")
    assert report["packages"]["transformers"]["version"] == "4.38.1" and not Path("ran").exists()


def test_a_group_that_names_other_groups(check):
    text = f"[project]\nname = 'demo'\n[project.optional-dependencies]\nall = ['demo[train]']\ntrain = ['{PIN}']"
    assert (
        check({"pyproject.toml": text}, ".", "--extra=all", "--json")["packages"]["transformers"]["version"] == "4.38.1"
    )


def test_an_extra_and_a_group_may_share_a_name_and_it_is_quoted(check):
    text = f"[project.optional-dependencies]\ndev = ['{PIN}']\n'x; touch Y' = ['peft']\n"
    text += "[dependency-groups]\ndev = ['pytest']"
    report = check({"pyproject.toml": text}, ".", "--extra=dev", "--json")
    assert report["packages"]["transformers"]["version"] == "4.38.1" and "--extra 'x; touch Y'" in report["notes"][0]


OTHER = "transformers==4.20.0"


@pytest.mark.parametrize(
    "rows",
    [
        f'RUN pip install {PIN}\nRUN echo "then pip install {OTHER}"\nCMD pip install {OTHER}',
        f'RUN pip install {PIN}\nRUN pip install "transformers>=4.20"',
        f'RUN pip install {OTHER}\nRUN pip install -U "transformers<4.38.2"',
        f'RUN pip install {OTHER} && pip install "transformers>4.30,<4.38.2"',
        f"RUN pip install {OTHER}; pip uninstall -y transformers; pip install 'transformers<4.38.2'",
        "ENV ACC=0.27.2 TRF=4.38.1\nRUN pip install transformers==${TRF} accelerate==$ACC",
        "RUN export V=4.38.1 && python3 -m pip install transformers==$V > log 2>&1",
        f"RUN pip install {PIN} accelerate==0.27.2\nRUN pip install --no-deps trl==0.12.0",
        f"RUN pip install tqdm \\\n# the model\n{PIN}",
        f'RUN ["pip", "install", "{PIN}"]',
        f'RUN --mount=type=cache,target=/c bash -c "cd /app && pip install {PIN}"',
        f"RUN <<EOF\npip install {PIN}\nEOF\nRUN cat <<EOF > notes\npip install {OTHER}\nEOF",
        f"RUN pip install {PIN} || pip install {OTHER}",
        f"RUN pip install {PIN}\nFROM python:3.10 AS old\nRUN pip install {OTHER}\nFROM base",
    ],
)
def test_a_dockerfile_is_read_as_pip_would_run_it(check, rows):
    report = check({"Dockerfile": f"FROM python:3.10 AS base\n{rows}\n"})
    assert (report["packages"]["transformers"]["version"], report["problems"]) == ("4.38.1", [])


def test_a_later_package_lifts_an_earlier_pin(check):
    report = check({"Dockerfile": f"FROM python:3.11\nRUN pip install {PIN}\nRUN pip install trl==0.12.0"}, code=None)
    assert report["packages"]["transformers"]["version"] != "4.38.1" and not report["problems"]
    assert f"Dockerfile:3 replaces {PIN}" in report["notes"][0]


def test_a_readme_may_install_its_own_copy_of_a_library(check):
    contents = {
        "README.md": "```\npip install -e fork\npip install accelerate\n```",
        "requirements.txt": "accelerate",
        "fork/setup.py": "setup(name='transformers', version='4.38.1', extras_require={'torch': ['torch']},\n"
        "install_requires=['fire' + ';python_version>\"3\"'])",
        "fork/src/transformers/__init__.py": "",
        "fork/examples/train.py": "import jieba",
        "train.py": "import fire, transformers",
    }
    report = check(contents, "train.py", "--json", "--python=3.11")
    assert report["packages"]["transformers"]["version"] == "4.38.1" and report["verdict"]["starts_with_hfpatch"]
    assert any("fork is judged as transformers 4.38.1" in each for each in report["notes"])
    assert not any("--extra" in each for each in report["notes"])
    assert code.Code(["."], report["files"]).files == ["train.py"]


def test_a_readmes_build_of_torch_goes_with_its_index(check):
    line = "pip install torch==2.0.0+cu117 -f https://download.pytorch.org/whl/torch_stable.html"
    Path("README.md").write_text(f"```\n{line}\npip install {PIN}\n```")
    reading = files.read(["README.md"])
    assert (str(reading.pins[0]), reading.index_options) == ("torch==2.0.0", [])


def test_an_image_or_a_notebooks_machine_may_have_what_nothing_names(check):
    script = {"train.py": "import natsort"}
    for image, starts in (("python:3.11", False), ("example.org/ours:1", None)):
        report = check({"Dockerfile": f"FROM {image}\nRUN pip install {PIN}", **script}, ".", "--json", code=1)
        assert report["verdict"]["starts_with_hfpatch"] is starts
    cells = notebook("!pip install transformers", "%time 1\nfrom huggingface_hub import Repository")
    assert "a.ipynb:2 uses huggingface_hub.Repository" in check({"a.ipynb": cells}, "a.ipynb", "--python=3.12", code=1)


def test_what_is_skipped_or_half_read_is_named(check):
    contents = {"README.md": f"```\npip install {PIN}\npip install a,b\n```", "broken.ipynb": "{"}
    assert "Not read: README.md:3" in check(contents, ".", code=1)
    assert "broken.ipynb: not a valid notebook" in check({}, "broken.ipynb", code=2)


@pytest.mark.parametrize(
    ("name", "row"),
    [
        ("Dockerfile", "RUN pip install package{}==1.0\n"),
        ("Dockerfile", "RUN pip install 'package>=1.{}'\n"),
        ("README.md", "```\npip install package{}\n```\n"),
    ],
)
def test_time_grows_linearly(tmp_path, name, row):
    def seconds(count):
        (tmp_path / name).write_text("".join(map(row.format, range(count))))
        start = time.process_time()
        files.read([str(tmp_path / name)])
        return time.process_time() - start

    assert seconds(3000) < 20 * min(seconds(300), seconds(300))
