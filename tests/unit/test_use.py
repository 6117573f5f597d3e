"""`hfpatch run --use` and `hfpatch.use()`, with the real uv, in a small environment, against an index of toy wheels."""

import importlib.util
import io
import json
import os
import re
import resource
import shutil
import socket
import subprocess
import sys
import venv
import zipfile
from pathlib import Path

import pytest

from hfpatch.project.locking import uv
from hfpatch.project.user_text import InputError
from hfpatch.releases import asking, finishing
from tests.unit import package_index
from tests.unit.conftest import CHECKOUT

HERE = "cp{}{}".format(*sys.version_info)
OTHERS = ",".join(f"cp3{minor}" for minor in range(8, 16) if f"cp3{minor}" != HERE)
PUBLIC = f"""
transformers 4.31.0 2023-07-18 py3 huggingface-hub<1 tokenizers<0.14 helper typing-extensions
transformers 4.37.2 2024-01-29 py3 huggingface-hub<1 torch>=9
transformers 5.0.0 2026-01-26 py3 huggingface-hub>=1
tokenizers 0.13.3 2023-04-05 {OTHERS}
tokenizers 0.14.0 2023-09-07 {HERE} huggingface-hub>=0.17
tokenizers 0.15.0 2023-11-14 {HERE}
huggingface-hub 0.16.4 2023-07-07 py3
huggingface-hub 1.0.0 2025-10-27 py3
accelerate 0.21.0 2023-07-13 py3 torch
accelerate 1.12.0 2025-11-21 py3 torch
datasets 2.13.1 2023-06-22 py3 huggingface-hub<1 fsspec<2024
fsspec 2023.6.0 2023-06-09 py3
gradio 3.37.0 2023-07-17 py3 huggingface-hub
helper 1.0 2022-01-01 py3
typing-extensions 4.7.1 2023-07-02 py3
typing-extensions 4.10.0 2024-02-25 py3
torch 2.0.1 2023-05-08 py3 nvidia-cudnn-cu11
nvidia-cudnn-cu11 8.5 2022-01-01 py3
bitsandbytes 0.41.0 2023-07-17 py3
fused-ops 1.0 2022-01-01 py3 torch
plain-ops 1.0 2022-01-01 py3
einops 0.6.1 2023-04-19 py3
einops 0.8.0 2024-04-28 py3
tracker 0.15 2023-05-01 py3 pathtools
tracker 0.16 2023-09-01 py3 pathtools
tracker 0.17 2023-11-01 py3
tracker 0.18 2024-01-01 py3
pathtools 0.1 2011-08-25 source
argparse 1.4.0 2015-09-12 py3
schema 2.1 2023-07-01 py3 schema-core==2.1
schema-core 2.1 2023-07-01 py3
inhouse 99.0 2022-01-01 py3
of-the-firm 1.0 2022-01-01 py3
"""
INDEXES = {
    "public": PUBLIC,
    "undated": re.sub(r"\d{4}-\d\d-\d\d", "-", PUBLIC),
    "guarded": "inhouse 1.0 - py3\nby-url 1.0 - py3",
}
INSTALLED = """
torch 2.7.0 typing-extensions>=4.10 fsspec
deepspeed 0.18.0 schema>=2
schema 2.9 schema-core==2.9
schema-core 2.9
typing-extensions 4.13.0
fsspec 2026.1.0
helper 2.0
transformers 5.0.0 huggingface-hub>=1
huggingface-hub 1.0.0
accelerate 1.12.0 torch
datasets 4.0.0 huggingface-hub>=1
gradio 6.0.0 huggingface-hub>=1
of-the-firm 2.0 huggingface-hub>=1
"""
PIN = "transformers==4.31.0"
SHOW = "import transformers; print(transformers.__version__)"
VERSIONS = """
import json, sys
from importlib import import_module, metadata
print(json.dumps({it: [import_module(it.replace("-", "_")).__version__, metadata.version(it)] for it in sys.argv[1:]}))
"""


class Machine:
    """An environment with today's releases, and a cache."""

    def __init__(self, root, server, asked):
        self.root, self.server, self.asked = root, server, asked
        self.python = self.new_environment("environment")
        [self.site] = root.glob("environment/lib/*/site-packages")
        for name, version, *requires in map(str.split, INSTALLED.strip().splitlines()):
            self.install(name, version, requires)
        (root / "tools").mkdir()
        (root / "tools/uv").symlink_to(uv.find())
        self.variables = {
            "PATH": os.pathsep.join([str(self.python.parent), str(root / "tools"), "/usr/bin", "/bin"]),
            "HOME": str(root),
            "HFPATCH_CACHE": str(root / "cache"),
            "PIP_INDEX_URL": f"{server}/public",
            "PIP_CONFIG_FILE": os.devnull,
            "UV_NO_CONFIG": "1",
            "UV_HTTP_RETRIES": "0",
            "GIT_CEILING_DIRECTORIES": str(root.parent),
        }
        self.without_uv = {"PATH": str(self.python.parent), "PIP_INDEX_URL": closed_port()}

    def new_environment(self, name, with_hfpatch=True):
        venv.create(self.root / name, symlinks=True)
        [site] = (self.root / name).glob("lib/*/site-packages")
        for module in ("yaml", "packaging", "resolvelib", "tomli", "pyparsing", "six") * with_hfpatch:
            if spec := importlib.util.find_spec(module):
                found = Path(spec.origin).parent if spec.submodule_search_locations else Path(spec.origin)
                (site / found.name).symlink_to(found)
        for each in ("hfpatch", "compat_matrix.yaml") * with_hfpatch:
            (site / each).symlink_to(CHECKOUT / each)
        return self.root / name / "bin/python"

    def install(self, name, version, requires=(), site=None):
        zipfile.ZipFile(io.BytesIO(package_index.wheel(name, version, requires)[1])).extractall(site or self.site)

    def start(self, *arguments, cwd=None, limit=None, **variables):
        return subprocess.Popen(
            [self.python, *map(str, arguments)],
            env={**self.variables, **{name: str(value) for name, value in variables.items()}},
            cwd=cwd or self.root,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            preexec_fn=limit and (lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))),
        )

    def call(self, *arguments, code=0, **options):
        process = self.start(*arguments, **options)
        out, err = process.communicate(timeout=120)
        assert process.returncode == code, out + err
        assert package_index.PASSWORD not in out + err
        return out.strip(), err

    def run(self, what, *command, **options):
        uses = [f"--use={each}" for each in (what if isinstance(what, list) else [what])]
        return self.call("-m", "hfpatch", "run", *uses, "--", *(command or ("python", "-c", SHOW)), **options)

    def refusal(self, what, *command, **options):
        out, err = self.run(what, *command, code=2, **options)
        assert not out and all(line.startswith("hfpatch: ") for line in err.splitlines()), err
        return err.splitlines()[-1]

    def versions(self, what, names, **options):
        out, err = self.run(what, "python", "-c", VERSIONS, *names, **options)
        assert all(module == listed for module, listed in json.loads(out).values())
        return {name: module for name, (module, _) in json.loads(out).items()}, err


def closed_port():
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        return f"http://127.0.0.1:{free.getsockname()[1]}/simple"


def files_below(folder):
    return {each: each.stat().st_mtime_ns for each in (folder, *folder.rglob("*"))}


@pytest.fixture(scope="module")
def machine(tmp_path_factory):
    """Eight ranks fill its cache at once, and most tests start from that."""
    asked = []
    with package_index.serving(INDEXES, asked) as server:
        machine = Machine(tmp_path_factory.mktemp("a machine"), server, asked)
        machine.before = {each for each in machine.site.rglob("*") if "__pycache__" not in each.parts}
        ranks = [machine.start("-m", "hfpatch", "run", "--use", PIN, "--", "python", "-c", SHOW) for _ in range(8)]
        machine.ranks = [each.communicate(timeout=120) for each in ranks]
        yield machine


def test_eight_ranks_make_one_set(machine):
    assert [out for out, _ in machine.ranks] == ["4.31.0\n"] * 8, machine.ranks
    assert sum("hfpatch: installing" in err for _, err in machine.ranks) == 1
    assert machine.before == {each for each in machine.site.rglob("*") if "__pycache__" not in each.parts}


def test_the_libraries_go_back_to_the_day_and_the_rest_stays_where_it_fits(machine):
    old = {"transformers": "4.31.0", "accelerate": "0.21.0", "datasets": "2.13.1", "huggingface-hub": "0.16.4"}
    to_fit = {"fsspec": "2023.6.0", "gradio": "3.37.0"}
    staying = {"torch": "2.7.0", "typing-extensions": "4.13.0", "helper": "2.0", "of-the-firm": "2.0"}
    expected = {**old, **to_fit, **staying, "tokenizers": "0.14.0"}  # the nearest with a wheel
    assert machine.versions(PIN, expected)[0] == expected
    assert not [each for each in machine.asked if re.search("torch|nvidia|of-the-firm", each)]
    assert "of-the-firm 2.0 asks for huggingface-hub>=1, and gets 0.16.4" in "".join(err for _, err in machine.ranks)


def test_a_full_cache_needs_no_index_no_uv_no_yaml_and_no_write_access(machine):
    cache = machine.root / "cache"
    subprocess.run(["chmod", "-R", "a-w", cache], check=True)
    try:
        before = files_below(cache)
        assert machine.run(PIN, HFPATCH_QUIET=1, **machine.without_uv)[0] == "4.31.0"
        _, err = machine.run(PIN, "python", "-c", "", PYTHONPROFILEIMPORTTIME=1, **machine.without_uv)
        assert files_below(cache) == before  # root may write anyway
    finally:
        subprocess.run(["chmod", "-R", "u+w", cache], check=True)
    assert "hfpatch.releases.using" in err
    assert not re.findall(r"\| +(yaml|packaging|resolvelib|hfpatch\.(?:project|catalog))\b", err)


def test_one_line_counts_what_status_calls_open(machine):
    counts = []
    for variables in ({}, {"HFPATCH_DISABLE": "security"}):
        out, err = machine.run(PIN, "python", "-m", "hfpatch", "status", "--json", **variables)
        status = json.loads(out)
        assert status["versions"]["transformers"] == status["use"]["releases"]["transformers"] == "4.31.0"
        counts.append(sum(each["state"] in ("open", "partly-patched") for each in status["vulnerabilities"]))
        [line] = err.splitlines()
        assert line.startswith("hfpatch: using transformers 4.31.0, accelerate 0.21.0, ")
        assert f"as of 2023-07-18, on the installed torch 2.7.0; {counts[-1]} known vulnerabilit" in line
    assert counts[0] < counts[1]


@pytest.mark.parametrize(
    "command",
    [
        "transformers",
        "python -c 'import transformers; transformers.main()'",
        "PYTHONPATH=. transformers",
        "PYTHONPATH=. python3 -c 'import transformers; transformers.main()'",
        'env -i PYTHONPATH="$PYTHONPATH" "$REAL" -c \'import transformers; transformers.main()\'',
        'env -i PATH="$PATH" transformers',
        "env -i PATH=\"$PATH\" python -c 'import transformers; transformers.main()'",
        "HFPATCH=0 \"$REAL\" -c 'import transformers; transformers.main()'",
        "\"$REAL\" -I -c 'import hfpatch, transformers; transformers.main()'",
    ],
)
def test_a_shell_script_stays_on_the_set(machine, command):
    assert machine.run(PIN, "sh", "-c", f"cd / && {command}; exit $?", REAL=machine.python)[0] == "transformers 4.31.0"


@pytest.mark.parametrize("environment", ["{}", "{b'PYTHONPATH': b'.'}", "os.environ.clear()"])
def test_a_child_with_an_environment_of_its_own_stays_on_the_set(machine, environment):
    start = f"import os, subprocess, sys; subprocess.run([sys.executable, '-c', {SHOW!r}], env={environment})"
    assert machine.run(PIN, "python", "-c", start)[0] == "4.31.0"
    assert machine.call("-c", f"import hfpatch; hfpatch.use({PIN!r}); {start}")[0] == "4.31.0"


def test_another_programs_environment_is_left_alone(machine):
    start = "import subprocess; subprocess.run(['/usr/bin/env'], env={'A': '1'})"
    assert machine.run(PIN, "python", "-c", start)[0] == "A=1"


def test_a_child_that_cannot_hear_of_the_set_is_named(machine):
    start = f"import subprocess, sys; subprocess.run([sys.executable, '-W', 'ignore', '-uI', '-c', {SHOW!r}])"
    assert "with -I, Python gets the releases of --use only" in machine.run(PIN, "python", "-c", start)[1]
    assert "with -E, Python gets the releases of --use only" in machine.run(PIN, "sh", "-c", "python -E -c ''")[1]


def test_a_job_on_one_set_can_make_another(machine):
    inner = ["-m", "hfpatch", "run", "--use", f"{PIN} plain-ops==1.0", "--", "python", "-c", VERSIONS, "plain-ops"]
    assert json.loads(machine.run(PIN, "python", *inner)[0]) == {"plain-ops": ["1.0", "1.0"]}


def test_a_set_that_a_purge_has_thinned_out_is_made_again(machine, tmp_path):
    machine.run(PIN, HFPATCH_CACHE=tmp_path)
    for name in ("packages/transformers/__init__.py", "set.json"):
        next(tmp_path.glob(f"*/*/{name}")).unlink()
        assert "needs uv" in machine.refusal(PIN, HFPATCH_CACHE=tmp_path, **machine.without_uv)
        assert machine.run(PIN, HFPATCH_CACHE=tmp_path)[0] == "4.31.0"


@pytest.mark.parametrize("size", [None, 0, 4096])
def test_a_file_that_was_not_written_to_its_end_is_noticed(tmp_path, size):
    (tmp_path / "a-1.dist-info").mkdir()
    (tmp_path / "a-1.dist-info/RECORD").write_text("a.py,,5000")
    (tmp_path / "a.py").write_bytes(b"#" * 5000)
    finishing.refuse_incomplete(tmp_path)
    (tmp_path / "a.py").unlink() if size is None else os.truncate(tmp_path / "a.py", size)
    with pytest.raises(RuntimeError, match="was not written"):
        finishing.refuse_incomplete(tmp_path)


def test_installed_packages_on_pythonpath_give_way_and_a_projects_own_copy_does_not(machine, tmp_path):
    machine.install("transformers", "5.1.0", site=tmp_path)
    command = ("sh", "-c", f'PYTHONPATH="$PYTHONPATH:{tmp_path}" python -c "{SHOW}"')
    assert machine.run(PIN, *command)[0] == "4.31.0"
    shutil.rmtree(tmp_path / "transformers-5.1.0.dist-info")
    assert machine.run(PIN, *command)[0] == "5.1.0"


SCRIPT = f"""
import hfpatch
hfpatch.use({PIN!r})
import multiprocessing, subprocess, sys, transformers
hfpatch.use({PIN!r})

def version():
    return transformers.__version__

if __name__ == "__main__":
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        child = subprocess.check_output([sys.executable, "-c", {SHOW!r}], text=True)
        print(version(), pool.apply(version), child)
"""


def test_use_reaches_this_process_and_its_children(machine, tmp_path):
    (tmp_path / "train.py").write_text(SCRIPT)
    out, err = machine.call(tmp_path / "train.py", **machine.without_uv)
    assert out == "4.31.0 4.31.0 4.31.0"
    assert err.count("hfpatch: using") == 1


def test_use_raises_after_an_import_and_changes_nothing(machine):
    script = f"""
import hfpatch, os, sys, fsspec
before = list(sys.path), dict(os.environ)
try:
    hfpatch.use({PIN!r})
except RuntimeError as error:
    print(before == (sys.path, os.environ), error)
"""
    assert machine.call("-c", script)[0].startswith("True hfpatch.use() comes too late for fsspec,")


def test_the_command_never_runs_on_another_pythons_releases(machine):
    assert "with -I, Python would not see" in machine.refusal(PIN, "python", "-u", "-X", "dev", "-I", "-c", SHOW)
    for name, with_hfpatch in (("other", True), ("bare", False)):
        python = machine.new_environment(name, with_hfpatch)
        assert str(python) in machine.refusal(PIN, python, "-c", "print('ran')")
        script = "import importlib.util as it; print(it.find_spec('transformers'))"
        out, err = machine.run(PIN, "sh", "-c", f'"{python}" -c "{script}"; exit $?')
        assert out == "None" and "on its own releases" in err


def test_a_child_stops_if_its_set_is_gone(machine):
    out, err = machine.run(PIN, "sh", "-c", f'_HFPATCH_RELEASES=/gone python -c "{SHOW}"', code=2)
    assert not out and "cannot be read" in err.splitlines()[-1]


@pytest.mark.parametrize(
    ("what", "variables", "message"),
    [
        ("transformers==4.99", {}, "the index cannot give transformers==4.99"),
        (f"{PIN} huggingface_hub==1.0.0", {}, "these pins cannot be met on any day"),
        (f"{PIN} torch==2.0.1", {}, "never replaced, and torch==2.0.1 is: 2.7.0 is installed"),
        (f"{PIN} typing-extensions==4.7.1", {}, "typing-extensions==4.7.1 cannot be used: the installed torch"),
        ("transformers==4.37.2", {}, "asks for torch>=9, and gets 2.7.0"),
        ("2023-08-01", {"PIP_INDEX_URL": "{server}/undated"}, "needs an index that gives upload dates"),
        ("2023-08-01", {"PIP_INDEX_URL": "{closed}"}, "the package index cannot be reached"),
        ("2023-08-01", {"PATH": "/nowhere"}, "--use needs uv, which is not installed"),
        ("2023-08-01", {"HFPATCH_CACHE": "/dev/null/cache"}, "are not in the cache, and cannot be put there"),
    ],
)
def test_what_cannot_be_had_is_refused(machine, what, variables, message):
    variables = {name: each.format(server=machine.server, closed=closed_port()) for name, each in variables.items()}
    assert message in machine.refusal(what, **variables)
    assert not list(machine.root.glob("cache/*/unfinished*"))


def test_a_kill_or_a_full_disk_leaves_no_set(machine, tmp_path):
    what, cache = f"{PIN} plain-ops==1.0", tmp_path / "cache"
    killer = tmp_path / "uv"  # it ends the process that started it, once the packages are in the cache
    killer.write_text(f'#!/bin/sh\n"{uv.find()}" "$@" || exit\ncase "$*" in *--link-mode=copy*) kill -9 $PPID; esac\n')
    killer.chmod(0o755)
    assert "ended with status -9" in machine.refusal(what, HFPATCH_CACHE=cache, PATH=tmp_path, TMPDIR=tmp_path)
    assert list(cache.glob("*/unfinished*/packages/transformers")) and not list(cache.glob("*/*/set.json"))
    assert "uv failed" in machine.refusal(what, HFPATCH_CACHE=cache, limit=100_000)
    assert [each.name for each in cache.glob("*/*")] == ["lock"]
    assert machine.run(what, HFPATCH_CACHE=cache)[0] == "4.31.0"


def test_a_project_gets_its_lock_from_its_own_sources_and_none_of_its_code_runs(machine, tmp_path):
    guarded = machine.server.replace("//", "//ada:${TOKEN}@") + "/guarded"
    trap = f"open({str(tmp_path / 'ran')!r}, 'w')"
    requirements = [f"--extra-index-url {guarded}", PIN, "inhouse", f"{guarded}/by_url-1.0-py3-none-any.whl", "-e ."]
    requirements += ["torch==2.0.1", "nvidia-cudnn-cu11==8.5", "bitsandbytes", "fused-ops", "argparse", "tracker"]
    files = {
        "requirements.txt": "\n".join([*requirements, "typing-extensions==4.7.1"]),
        "setup.py": f"{trap}\nfrom setuptools import setup\nsetup(name='mine')",
        "src/mine/__init__.py": "__version__ = '0.3'",
        "peft/src/peft/__init__.py": "__version__ = '0.3.0.dev0'",
        "train.py": "import einops, peft, transformers",
        **dict.fromkeys(("yaml.py", "uv.py", "json.py"), trap),
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    expected = {"transformers": "4.31.0", "helper": "1.0", "einops": "0.6.1", "inhouse": "1.0", "by-url": "1.0"}
    expected.update({"mine": "0.3", "peft": "0.3.0.dev0", "torch": "2.7.0", "typing-extensions": "4.13.0"})
    expected["tracker"] = "0.17"  # the first that needs nothing which cannot be built
    options = {"TOKEN": package_index.PASSWORD, "HFPATCH_CACHE": tmp_path / "cache"}
    _, err = machine.run(".", "true", cwd=tmp_path, **options)
    assert "in place of torch==2.0.1" in err and "must fit your torch: bitsandbytes, fused-ops" in err
    assert machine.versions(tmp_path, expected, **options, **machine.without_uv)[0] == expected

    assert not (tmp_path / "ran").exists()
    assert not [each for each in machine.asked if re.search("torch|nvidia|bitsandbytes|public/inhouse-", each)]
    [packages] = tmp_path.glob("cache/*/*/packages")
    assert not (packages / "argparse").exists() and not (packages / "fused_ops").exists()
    kept = [each.read_bytes() for each in (tmp_path / "cache").rglob("*") if each.is_file()]
    assert not any(package_index.PASSWORD.encode() in each for each in kept)

    (tmp_path / "requirements.txt").write_text("transformers==4.37.2")
    assert "needs uv" in machine.refusal(tmp_path, **options, **machine.without_uv)


def test_a_projects_package_is_found_though_its_readme_has_the_requirements(machine, tmp_path):
    (tmp_path / "README.md").write_text(f"```\npip install {PIN}\npython setup.py develop\n```")
    (tmp_path / "setup.py").write_text("from setuptools import setup\nsetup(name='mine')")
    (tmp_path / "mine.py").write_text(SHOW)
    assert machine.run(tmp_path, "python", "-c", "import mine")[0] == "4.31.0"


@pytest.mark.parametrize("as_project", [True, False])
def test_a_package_that_goes_back_takes_its_own_parts_along(machine, tmp_path, as_project):
    """Though DeepSpeed, which stays, needs it."""
    (tmp_path / "requirements.txt").write_text(f"schema-core\nschema\n{PIN}")
    expected = {"schema": "2.1", "schema-core": "2.1", "deepspeed": "0.18.0"}
    assert machine.versions(tmp_path if as_project else f"{PIN} schema==2.1", expected)[0] == expected


def test_another_environment_calls_for_another_set(machine):
    machine.install("peft", "0.18.0")
    try:
        assert "needs uv" in machine.refusal(PIN, **machine.without_uv)
    finally:
        for each in machine.site.glob("peft*"):
            shutil.rmtree(each)


def test_a_models_folder_gives_its_release(tmp_path):
    (tmp_path / "config.json").write_text('{"transformers_version": "4.31.0.dev0"}')
    asked = asking.read([str(tmp_path)])
    assert ([str(each) for each in asked.typed], asked.is_project) == ([PIN], False)
    assert [str(each) for each in asking.read([str(tmp_path), "transformers<4.30"]).typed] == ["transformers<4.30"]


def test_a_model_made_of_others_gives_their_release_and_two_models_the_later_one(tmp_path):
    parts = {"llm": {"transformers_version": "4.37.2"}, "vision": {"transformers_version": "4.9.0"}}
    for name, fields in (("a", {"transformers_version": None, **parts}), ("b", parts["vision"])):
        (tmp_path / name).mkdir()
        (tmp_path / name / "config.json").write_text(json.dumps(fields))
    assert [str(each) for each in asking.read([str(tmp_path / it) for it in "ab"]).typed] == ["transformers==4.37.2"]


@pytest.mark.parametrize("name", ["config.json", "adapter_config.json"])
def test_a_model_that_names_no_release_is_refused_though_it_has_code(tmp_path, name):
    (tmp_path / name).write_text('{"model_type": "mine"}')
    (tmp_path / "modeling_mine.py").write_text("import transformers")
    with pytest.raises(InputError, match="does not say which release"):
        asking.read([str(tmp_path)])
    assert asking.read([str(tmp_path), "2023-08-01"]).is_project


def test_a_project_may_have_a_config_of_its_own(tmp_path):
    (tmp_path / "config.json").write_text("{learning_rate: 1}  // no JSON")
    (tmp_path / "requirements.txt").write_text(PIN)
    assert [str(each) for each in asking.read([str(tmp_path)]).reading.pins] == [PIN]


def test_a_model_with_requirements_keeps_its_day_and_may_be_saved_over(machine, tmp_path):
    (tmp_path / "config.json").write_text('{"transformers_version": "4.31.0.dev0"}')
    (tmp_path / "requirements.txt").write_text("einops\ntransformers>=4.30")
    expected = {"transformers": "4.31.0", "accelerate": "0.21.0", "einops": "0.6.1"}
    assert machine.versions(tmp_path, expected)[0] == expected
    (tmp_path / "config.json").write_text('{"use_cache": false, "transformers_version": "4.31.0"}')
    assert machine.run(tmp_path, **machine.without_uv)[0] == "4.31.0"
    (tmp_path / "config.json").write_text('{"transformers_version": "5.0.0"}')
    assert "needs uv" in machine.refusal(tmp_path, **machine.without_uv)


def test_pins_are_read_as_people_type_them():
    asked = asking.read(["transformers == 4.31.0, peft>=0.4, <0.5;trl[a,b]~=0.7.1 2023-8-1", "einops"])
    assert [each.name for each in asked.typed] == ["transformers", "peft", "trl", "einops"]
    assert (len(asked.typed[1].specifier), str(asked.day)) == (2, "2023-08-01")


@pytest.mark.parametrize(
    "what",
    ["my-projcet", "./gone", "transformers=4.31", "2023-02-30", "1999-01-01", "2023-08-01 2023-09-01", ",", "-e ."],
)
def test_other_words_are_refused(what):
    with pytest.raises(InputError, match=r"^--use: "):
        asking.read([what])
