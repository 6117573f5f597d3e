"""The grid's job on the commonest broken stacks, and a real 4-bit model, against stacks that fit together."""

import json
import subprocess

import pytest

from hfpatch.cli.verify.worker import Job
from lab.cache import environment
from lab.environments import venvs
from lab.environments.stacks import Stack
from lab.grid import cells, job
from lab.sweep.probing import Prober


@pytest.fixture(scope="module")
def run():
    with Prober() as prober:
        yield lambda stack, patched: prober.run(stack, [Job("", job.__name__, "torch")], patched)[0].value


@pytest.fixture(scope="module")
def reference(run):
    numbers = run(cells.REFERENCE, False)
    assert numbers["resume"] == numbers["train"][1:] == numbers["save"]
    return numbers


@pytest.mark.parametrize(
    ("name", "error"),
    [
        ("llava", "clear_device_cache"),
        # Each of these has a build of torch to itself.
        pytest.param("qwen", "dispatch_batches", marks=pytest.mark.slow),
        pytest.param("internvl", "Weights only load failed", marks=pytest.mark.slow),
    ],
)
def test_the_job_is_fixed(name, error, run, reference):
    stack = cells.projects()[name]
    assert error in run(stack, False)["error"]
    fixed = run(stack, True)
    assert fixed.keys() == reference.keys(), fixed.get("error")
    assert job.differences(fixed, reference) == []


def test_the_newest_peft_trains_on_a_transformers_without_cache_classes(run, reference):
    stack = cells.Cell("4.35.2", "contemporary", "2.1.2", "newest").stack
    assert "cannot import name" in run(stack, False)["error"]
    fixed = run(stack, True)
    assert fixed.keys() == reference.keys(), fixed.get("error")
    assert job.differences(fixed, reference) == []


# transformers insists on a GPU before it loads. bitsandbytes itself quantizes and computes on the CPU.
FOUR_BIT = """
import json, tempfile, hfpatch, torch, bitsandbytes
from unittest import mock
with mock.patch("torch.cuda.is_available", return_value=True):
    import transformers.integrations.bitsandbytes
from transformers import BitsAndBytesConfig, LlamaConfig, LlamaForCausalLM
from transformers.quantizers.quantizer_bnb_4bit import Bnb4BitHfQuantizer
Bnb4BitHfQuantizer.validate_environment = lambda *args, **kwargs: None
torch.manual_seed(0)
sizes = dict(hidden_size=64, intermediate_size=64, vocab_size=8, num_hidden_layers=1, num_attention_heads=2)
with tempfile.TemporaryDirectory() as folder:
    LlamaForCausalLM(LlamaConfig(**sizes)).save_pretrained(folder)
    config = BitsAndBytesConfig(load_in_4bit=True, bnb_4bit_quant_type="nf4")
    model = LlamaForCausalLM.from_pretrained(
        folder, quantization_config=config, device_map={"": "cpu"}, torch_dtype=torch.float32
    )
assert model.model.layers[0].mlp.up_proj.weight.dtype == torch.uint8
print(json.dumps(model(torch.tensor([[1, 2, 3]])).logits.tolist()))
"""


def test_a_real_4_bit_model_loads_and_computes_as_on_a_matching_accelerate():
    def load(accelerate, patched):
        pins = (("accelerate", accelerate), ("transformers", "4.40.1"), ("bitsandbytes", "0.49.2"))
        python = venvs.build(Stack("3.12", "2.10.0", pins)).python
        variables = environment(HFPATCH=str(int(patched)))
        return subprocess.run([python, "-c", FOUR_BIT], env=variables, capture_output=True, text=True)

    assert "`.to` is not supported for `4-bit`" in load("latest", patched=False).stderr
    fixed, matching = load("latest", patched=True), load("1.1.1", patched=False)
    assert fixed.returncode == matching.returncode == 0, fixed.stderr + matching.stderr
    assert json.loads(fixed.stdout) == json.loads(matching.stdout)
