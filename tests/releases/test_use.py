"""`--use` on real releases: each series gives the numbers of a native stack, and every launcher stays on the set."""

import json
import shutil
import subprocess

import pytest
from packaging.version import Version

from hfpatch.catalog.releases import load_releases
from lab.cache import environment
from lab.environments import stacks, todays, venvs
from lab.grid import job
from lab.projects import hub
from tests.releases.test_launchers import NOTEBOOK, accelerate_launch, torchrun

PIN, NATIVE = "transformers==4.31.0", stacks.named()["qlora"]
OLD = {"transformers": "4.31.0", "accelerate": "0.21.0"}
_KEPT = [Version(name) for name, each in load_releases()["transformers"].items() if not each.yanked]
LAST_OF_SERIES = {each.minor: str(each) for each in _KEPT if Version("4.25") <= each < Version("4.58")}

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
MODEL = """
import sys, torch, transformers
torch.manual_seed(0)
config = transformers.GPT2Config(vocab_size=32, n_embd=8, n_layer=1, n_head=2, bos_token_id=1, eos_token_id=2)
transformers.GPT2LMHeadModel(config).save_pretrained(sys.argv[1])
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


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    """The address of a Hub with one model, and the job's numbers on a native stack without hfpatch."""
    folder, python = tmp_path_factory.mktemp("hub"), venvs.build(NATIVE).python
    call(folder, python, "-c", MODEL, folder / "models/gpt2")
    with hub.serving(folder / "models") as address:
        yield address, last_json(call(folder, python, "-m", "lab.grid.job", "lab/gpt2", HF_ENDPOINT=address))


@pytest.mark.parametrize("python", todays.STACKS)
@pytest.mark.parametrize("release", LAST_OF_SERIES.values())
def test_a_series_gives_the_native_numbers(release, python, served, tmp_path):
    (address, native), python = served, todays.python(python)
    what, day = f"transformers=={release}", load_releases()["transformers"][release].day
    if day < load_releases()["peft"]["0.3.0"].day:  # no earlier peft can train and evaluate GPT-2
        what += f" peft==0.3.0 {day}"
    command = [*using(python, what), python, "-m", "lab.grid.job", "lab/gpt2"]
    done = call(tmp_path, *command, HF_ENDPOINT=address)
    assert f"using transformers {release}," in done.stderr
    assert last_json(done).keys() == native.keys() and not job.differences(last_json(done), native)


def test_the_nearest_tokenizers_gives_the_native_tokens(tmp_path):
    tools = ("sentencepiece", "protobuf")
    native, python = venvs.build(NATIVE, tools).python, todays.python(tools=tools)
    call(tmp_path, native, "-m", "lab.projects.models", tmp_path)
    for model in ("llama", "bert"):
        expected = call(tmp_path, native, "-c", f"import hfpatch{TOKENS}", model)
        assert last_json(call(tmp_path, *using(python), python, "-c", TOKENS, model)) == last_json(expected)


DATA = """
import json, datasets
from transformers import Trainer
open("rows.jsonl", "w").write("".join(json.dumps({"text": "ab" * n}) + "\\n" for n in range(4)))
rows = datasets.load_dataset("json", data_files="rows.jsonl", split="train").map(lambda it: {"n": [len(it["text"])]})
rows.save_to_disk("saved")
print(json.dumps(datasets.load_from_disk("saved").with_format("torch")["n"].tolist()))
"""


def test_an_old_datasets_beside_todays_pyarrow(tmp_path):
    python = todays.python()
    done = call(tmp_path, *using(python, "transformers==4.37.2"), python, "-c", DATA, HF_DATASETS_OFFLINE="1")
    assert last_json(done) == [[0], [2], [4], [6]]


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
