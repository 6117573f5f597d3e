"""However a job starts, each of its processes behaves as patched, and the notice appears once."""

import json
import socket
import subprocess

import pytest

from lab.cache import environment
from lab.environments import stacks, venvs

STACK = stacks.named()["mezo"]
NOTICE = "accelerate 0.17.1 with transformers 4.28.1 gets"

# It never mentions hfpatch.
REPORT = """
import json, os, torch
from accelerate import Accelerator
from accelerate.utils import compute_module_sizes

def report(rank=None):
    accelerator = Accelerator(cpu=True, gradient_accumulation_steps=4)
    model = torch.nn.Linear(1, 1)
    model.register_buffer("mask", torch.ones(64, dtype=torch.bool), persistent=False)
    size = compute_module_sizes(model)[""]
    optimizer = accelerator.prepare(torch.optim.SGD(model.parameters(), lr=1))
    accelerator.step = 3
    accelerator.free_memory()
    prepared_once = accelerator.prepare(optimizer) is optimizer
    with accelerator.accumulate(accelerator.prepare(torch.nn.Linear(1, 1))):
        behaviour = [size, prepared_once, accelerator.step]
    with open(f"{os.getpid()}.json", "w") as file:
        json.dump([accelerator.num_processes, behaviour], file)
    accelerator.wait_for_everyone()
"""
FIXED, UNFIXED = [72, True, 1], [16, False, 4]
MAIN = "if __name__ == '__main__':\n    report()"
SPAWN = MAIN + "\n    torch.multiprocessing.spawn(report, nprocs=2)"


def free_port():
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        return str(free.getsockname()[1])


def launch(folder, command, **variables):
    variables = environment(GLOO_SOCKET_IFNAME="lo", **variables)
    result = subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True, timeout=300)
    assert result.returncode == 0, result.stderr
    return [json.loads(file.read_text()) for file in folder.glob("*.json")], result


def torchrun():
    return [
        "-m",
        "torch.distributed.run",
        "--nproc_per_node=2",
        "--master_addr=127.0.0.1",
        f"--master_port={free_port()}",
    ]


def accelerate_launch():
    # Without GPUs this is its only way to start two ranks. The script itself asks for the CPU.
    options = ["--multi_gpu", "--num_processes=2", "--num_machines=1", "--main_process_ip=127.0.0.1"]
    return ["-m", "accelerate.commands.launch", *options, f"--main_process_port={free_port()}"]


@pytest.mark.parametrize("activation", ["run", pytest.param("import", marks=pytest.mark.slow)])
@pytest.mark.parametrize(
    ("launcher", "main", "world_sizes"),
    [(torchrun, MAIN, [2, 2]), (accelerate_launch, MAIN, [2, 2]), (list, SPAWN, [1, 1, 1])],
    ids=["torchrun", "accelerate-launch", "spawn"],
)
def test_every_process_is_patched(launcher, main, world_sizes, activation, tmp_path):
    python = venvs.build(STACK).python
    (tmp_path / "train.py").write_text(("import hfpatch" if activation == "import" else "") + REPORT + main)
    through = [python, "-m", "hfpatch", "run", "--"] if activation == "run" else []
    reports, result = launch(tmp_path, [*through, python, *launcher(), "train.py"])
    assert reports == [[size, FIXED] for size in world_sizes]
    assert result.stderr.count(NOTICE) == result.stderr.count("free-memory-resets-step has corrected") == 1


@pytest.mark.slow
def test_without_hfpatch_the_ranks_show_the_bugs(tmp_path):
    (tmp_path / "train.py").write_text(REPORT + MAIN)
    reports, _ = launch(tmp_path, [venvs.build(STACK).python, *torchrun(), "train.py"])
    assert reports == [[2, UNFIXED]] * 2


NOTEBOOK = """
import json, sys
from jupyter_client.manager import KernelManager

manager = KernelManager(transport="ipc")
manager.start_kernel()
client = manager.client()
client.start_channels()
client.wait_for_ready(120)
shown = []
for cell in json.loads(sys.argv[1]):
    reply = client.execute_interactive(cell, output_hook=lambda message: shown.append(message["content"]), timeout=120)
    assert reply["content"]["status"] == "ok", reply["content"]
client.stop_channels()
manager.shutdown_kernel(now=True)
print(json.dumps([each.get("text") or each["data"] for each in shown if "text" in each or "data" in each]))
"""


def test_a_jupyter_kernel_that_imports_hfpatch_last(tmp_path):
    python = venvs.build(STACK, tools=("ipykernel",)).python
    show = "report(); print(json.load(open(f'{os.getpid()}.json'))[1])"
    cells = [REPORT + "import transformers.trainer", show, "import hfpatch", show, "hfpatch.status()"]
    homes = dict.fromkeys(("JUPYTER_PATH", "JUPYTER_DATA_DIR", "IPYTHONDIR"), str(tmp_path / "home"))
    _, result = launch(tmp_path, [python, "-c", NOTEBOOK, json.dumps(cells)], **homes)
    *streams, table = json.loads(result.stdout)
    printed = "".join(streams)
    assert printed.index("[16.0, False, 4]") < printed.index(NOTICE) < printed.index(str(FIXED))
    assert printed.count(NOTICE) == 1
    assert "<table>" in table["text/html"] and "free-memory-resets-step" in table["text/html"]
