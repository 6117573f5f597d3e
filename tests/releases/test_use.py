"""`--use` on real releases: each series gives the numbers of a native stack, and every launcher stays on the set."""

import json
import shutil
import subprocess

import pytest
from packaging.version import Version

from lab import series
from lab.cache import environment
from lab.environments import stacks, todays, venvs
from tests.releases.test_launchers import NOTEBOOK, accelerate_launch, torchrun

PIN, NATIVE = "transformers==4.31.0", stacks.named()["qlora"]
OLD = {"transformers": "4.31.0", "accelerate": "0.21.0"}

# It never mentions hfpatch.
REPORT = """
import json, os, sys
from importlib import metadata

def found():
    import accelerate, transformers
    versions = {each.__name__: each.__version__ for each in (accelerate, transformers)}
    assert versions == {name: metadata.version(name) for name in versions}
    assert any(each.state == "applied" for each in sys.modules["hfpatch"].status())
    return versions
"""
RANK = f"""{REPORT}
from accelerate import Accelerator
accelerator = Accelerator(cpu=True)
with open(f"{{accelerator.process_index}}.json", "w") as file:
    json.dump(found(), file)
accelerator.wait_for_everyone()
"""
TOKENS = """
import json, sys, tempfile
from transformers import AutoTokenizer
found = []
for fast in (True, False):
    tokenizer = AutoTokenizer.from_pretrained(sys.argv[1], use_fast=fast)
    tokenizer.add_special_tokens({"additional_special_tokens": ["<image>"], "pad_token": "[PAD]"})
    tokenizer.add_tokens(["Catdog"])
    tokenizer.save_pretrained(folder := tempfile.mkdtemp(dir="."))
    for each in (tokenizer, AutoTokenizer.from_pretrained(folder, use_fast=fast)):
        for text in ("<s>the cat</s>", "a <image> dog [PAD] Catdog runs", " the  <s> bird</s>sees<image>a"):
            ids = each(text).input_ids
            found.append([ids, each.decode(ids), each.decode(ids, skip_special_tokens=True)])
print(json.dumps(found))
"""


def call(folder, *command, **variables):
    variables = environment(GLOO_SOCKET_IFNAME="lo", HF_HOME=str(folder / "home"), **todays.VARIABLES, **variables)
    done = subprocess.run(
        list(map(str, command)), cwd=folder, env=variables, capture_output=True, text=True, timeout=900
    )
    assert done.returncode == 0, done.stderr[-6000:]
    return done


def last_json(done):
    return json.loads(done.stdout.splitlines()[-1])


def using(python, what=PIN):
    return [python, "-m", "hfpatch", "run", "--use", what, "--"]


@pytest.mark.parametrize("name", ["4.25", "4.44"])
def test_a_series_gives_the_native_numbers(name):
    """`python -m lab series` tries them all."""
    assert not series.trial(series.RELEASES[name], todays.USUAL)["problem"]


@pytest.mark.parametrize("version", todays.STACKS)
def test_the_nearest_tokenizers_gives_the_native_tokens(tmp_path, version):
    tools = ("sentencepiece", "protobuf")
    native, python = venvs.build(NATIVE, tools).python, todays.python(version, tools)
    call(tmp_path, native, "-m", "lab.projects.models", tmp_path)
    for model in ("llama", "bert"):
        expected = call(tmp_path, native, "-c", f"import hfpatch{TOKENS}", model)
        assert last_json(call(tmp_path, *using(python), python, "-c", TOKENS, model)) == last_json(expected)


DATA = """
import json, torch, datasets
from transformers import Trainer
open("rows.jsonl", "w").write("".join(json.dumps({"text": "ab" * n}) + "\\n" for n in range(4)))
rows = datasets.load_dataset("json", data_files="rows.jsonl", split="train")
rows = rows.map(lambda it: {"n": [len(it["text"])]}, num_proc=2)
rows.save_to_disk("saved")
print(json.dumps(datasets.load_from_disk("saved").with_format("torch")[:]["n"].tolist()))
"""


ARGUMENTS = """
import dataclasses, json, typing
from transformers import HfArgumentParser, Seq2SeqTrainingArguments

@dataclasses.dataclass
class Mine:
    rank: typing.Optional[int] = None
    names: typing.Optional[typing.List[str]] = None
    share: typing.Union[float, None] = None

flags = "--rank 3 --names a b --share 0.5 --output_dir out --save_total_limit 2 --do_train --report_to none"
mine, theirs = HfArgumentParser([Mine, Seq2SeqTrainingArguments]).parse_args_into_dataclasses(flags.split())
print(json.dumps([*dataclasses.astuple(mine), theirs.save_total_limit, theirs.do_train]))
"""


@pytest.mark.parametrize("version", todays.STACKS)
@pytest.mark.parametrize("release", ["4.25.1", "4.37.2", "4.49.0", "4.57.6"])
def test_data_and_arguments_are_read(tmp_path, release, version):
    python = todays.python(version)
    command = [*using(python, f"transformers=={release}"), python, "-c"]
    assert last_json(call(tmp_path, *command, DATA, HF_DATASETS_OFFLINE="1")) == [[0], [2], [4], [6]]
    assert last_json(call(tmp_path, *command, ARGUMENTS)) == [3, ["a", "b"], 0.5, 2, True]


@pytest.mark.parametrize("launcher", ["torchrun", "accelerate"])
def test_each_rank_is_on_the_set(launcher, tmp_path):
    python = todays.python()
    (tmp_path / "train.py").write_text(RANK)
    command = (
        ["torchrun", *torchrun()[2:]] if launcher == "torchrun" else ["accelerate", "launch", *accelerate_launch()[2:]]
    )
    done = call(tmp_path, *using(python), *command, "train.py")
    assert [json.loads(each.read_text()) for each in tmp_path.glob("*.json")] == [OLD, OLD]
    assert done.stderr.count("hfpatch: using") == 1


def test_verify_judges_the_set(tmp_path):
    python = todays.python()
    done = call(tmp_path, *using(python), python, "-m", "hfpatch", "verify", "--json", "module-sizes-are-exact")
    assert [each["result"] for each in json.loads(done.stdout)["patches"]] == ["cured"]


def test_a_jupyter_kernel(tmp_path):
    python = todays.python(tools=("ipykernel",))
    cells = [f"import hfpatch; hfpatch.use({PIN!r})", REPORT + "print('found', found() == " + repr(OLD) + ")"]
    cells += [cells[0], "!python -c \"import transformers; print('child', transformers.__version__)\""]
    homes = dict.fromkeys(("JUPYTER_PATH", "JUPYTER_DATA_DIR", "IPYTHONDIR"), str(tmp_path / "home"))
    done = call(tmp_path, python, "-c", NOTEBOOK, json.dumps(cells), PATH=f"{python.parent}:/usr/bin:/bin", **homes)
    shown = "".join(json.loads(done.stdout))
    assert "found True" in shown and "child 4.31.0" in shown and shown.count("hfpatch: using") == 1


RAY = f"""{REPORT}
import ray
ray.init(num_cpus=1, include_dashboard=False, object_store_memory=10**8, _node_ip_address="127.0.0.1")

@ray.remote
def installed():
    return metadata.version("transformers")

start = f"{{sys.executable}} -m hfpatch run --use {PIN} -- {{sys.executable}}"
used = ray.remote(found).options(runtime_env={{"py_executable": start}})
print(json.dumps(ray.get([used.remote(), installed.remote()], timeout=300)))
"""


def test_rays_workers_through_runtime_env(tmp_path):
    """Ray asks cloud providers where it runs, so it gets a network that has only the loopback address."""
    alone = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
    if not shutil.which("unshare") or subprocess.run([*alone, "true"]).returncode:
        pytest.skip("it needs a network namespace")
    python = todays.python(tools=("ray",))
    call(tmp_path, *using(python), "true")  # as a login node would
    done = call(tmp_path, *alone, python, "-c", RAY, RAY_USAGE_STATS_ENABLED="0", RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0")
    used, installed = last_json(done)
    assert used == OLD and Version(installed) > Version("5")
