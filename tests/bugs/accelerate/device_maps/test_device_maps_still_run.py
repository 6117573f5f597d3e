"""Whatever loaded and ran under an automatic device map without hfpatch still does, and stays within its budgets.

Each seed draws an architecture, budgets and a way to load. DEVICE_MAP_SEEDS says how many for each number of GPUs.
"""

import functools
import os
import random
import tempfile
from collections import Counter

import pytest
import torch
import transformers
from accelerate import Accelerator, init_empty_weights, load_checkpoint_and_dispatch

import hfpatch
from tests import gpus
from tests.stack import here
from tests.stack.forks import in_fork

SEEDS = int(os.environ.get("DEVICE_MAP_SEEDS", "2"))
LAYERS = 4
SMALL = {"hidden_size": 16, "num_hidden_layers": LAYERS, "num_attention_heads": 2}
BART = {"d_model": 16, "encoder_layers": 2, "decoder_layers": 2, "encoder_ffn_dim": 32, "decoder_ffn_dim": 32}
BART.update(encoder_attention_heads=2, decoder_attention_heads=2, max_position_embeddings=16)
# Most of these keep a causal mask of `positions` squared, which accelerate counts too low.
FAMILIES = {
    "GPT2LMHeadModel": lambda positions: {**SMALL, "n_positions": positions},
    "GPTNeoForCausalLM": lambda positions: {
        **SMALL,
        "num_layers": LAYERS,
        "attention_types": [[["global", "local"], LAYERS // 2]],
        "max_position_embeddings": positions,
    },
    "GPTNeoXForCausalLM": lambda positions: {**SMALL, "intermediate_size": 32, "max_position_embeddings": positions},
    "BloomForCausalLM": lambda positions: SMALL,
    "OPTForCausalLM": lambda positions: {**SMALL, "ffn_dim": 32, "max_position_embeddings": positions},
    "BertForMaskedLM": lambda positions: {**SMALL, "intermediate_size": 32, "max_position_embeddings": positions},
    "T5ForConditionalGeneration": lambda positions: {"d_model": 16, "d_ff": 32, "d_kv": 8, "num_layers": 2},
    "M2M100ForConditionalGeneration": lambda positions: BART,
}
if hasattr(transformers, "LlamaForCausalLM"):
    FAMILIES["LlamaForCausalLM"] = FAMILIES["GPTNeoXForCausalLM"]
IDS = torch.arange(3, 7)[None]


def draw(seed, count):
    chance = random.Random(f"{seed} on {count}")
    case = {
        "family": chance.choice(sorted(FAMILIES)),
        "tied": chance.random() < 0.7,
        "vocab_size": chance.choice((40, 400, 2000)),  # at 2000 the embedding outweighs all the layers
        "positions": chance.choice((8, 128)),
        "strategy": chance.choice(("auto", "auto", "balanced", "balanced_low_0", "sequential")),
        "loader": chance.choice(("from_pretrained", "from_pretrained", "accelerate", "accelerate, tied before")),
        "safetensors": chance.random() < 0.5,
        "offload_folder": chance.random() < 0.5,
        "shares": None,  # of the model's bytes
    }
    if chance.random() < 0.7:
        top = chance.choice((1, 1.5, 3)) * (2 / count if chance.random() < 0.5 else 1)
        case["shares"] = {gpu: chance.uniform(0.3, 1) * top for gpu in range(count)}
        if chance.random() < 0.7:
            case["shares"]["cpu"] = chance.choice((0.5, 3))
    return case


def tensors_of(model):
    for prefix, module in model.named_modules(remove_duplicate=False):
        for name, tensor in (*module._parameters.items(), *module._buffers.items()):
            if tensor is not None:
                yield f"{prefix}.{name}".lstrip("."), tensor


def logits(model, device):
    ids = IDS.to(device)
    with torch.no_grad():
        return model(ids, **({"decoder_input_ids": ids} if model.config.is_encoder_decoder else {})).logits


class Trial:
    def __init__(self, case):
        self.case, self.cls, self.path = case, getattr(transformers, case["family"]), tempfile.mkdtemp()
        sizes = {**FAMILIES[case["family"]](case["positions"]), "vocab_size": case["vocab_size"], "use_cache": False}
        self.real = self.cls(self.cls.config_class(**sizes, tie_word_embeddings=case["tied"])).eval()
        self.expected = logits(self.real, "cpu")
        safe = case["safetensors"] and here.has("transformers >=4.31.0")
        self.real.save_pretrained(self.path, safe_serialization=safe)
        [self.file] = [f"{self.path}/{name}" for name in os.listdir(self.path) if not name.endswith(".json")]
        total = sum(each.nelement() * each.element_size() for each in {each for _, each in tensors_of(self.real)})
        self.budgets = case["shares"] and {device: int(share * total) for device, share in case["shares"].items()}

    def load(self):
        options = {"device_map": self.case["strategy"], "max_memory": self.budgets and dict(self.budgets)}
        options["offload_folder"] = tempfile.mkdtemp() if self.case["offload_folder"] else None
        if self.case["loader"] == "from_pretrained":
            return self.cls.from_pretrained(self.path, **options)
        with init_empty_weights():
            model = self.cls(self.real.config)
        if self.case["loader"].endswith("tied before"):
            model.tie_weights()
        no_split = list(self.real._no_split_modules or ())
        return load_checkpoint_and_dispatch(model, self.file, no_split_module_classes=no_split, **options).eval()

    def outcome(self):
        """The device map, and for each place of the inputs that works, where the right output comes."""
        try:
            model = self.load()
        except Exception as error:
            return {"error": repr(error), "works": {}}
        found = {"map": dict(getattr(model, "hf_device_map", {"": model.device.index})), "works": {}}
        for place, device in (("cpu", "cpu"), ("cuda:0", "cuda:0"), ("model.device", model.device)):
            try:
                output = logits(model, device)
                if torch.allclose(output.cpu(), self.expected, atol=1e-4):
                    found["works"][place] = None if place == "model.device" else str(output.device)
            except Exception as error:
                found[place] = repr(error)
        return found

    def excess(self, device_map):
        placed = {
            (tensor, device)
            for name, tensor in tensors_of(self.real)
            for key, device in device_map.items()
            if not key or f"{name}.".startswith(f"{key}.")
        }
        used = Counter()
        for tensor, device in placed:
            used[device] += tensor.nelement() * tensor.element_size()
        return {device: used[device] - size for device, size in (self.budgets or {}).items() if used[device] > size}


def faults(trial, before, after):
    if not before["works"].items() <= after["works"].items():
        yield "it no longer runs as it did"
    elif before["works"]:
        if "disk" in after["map"].values() and "disk" not in before["map"].values():
            yield "it has come to need the disk"
        # Only a map that no other could replace may exceed a budget: the same one as without hfpatch.
        over = trial.excess(after["map"])
        had_a_way_out = "disk" in before["map"].values() or (trial.case["shares"] or {}).get("cpu", 0) > 1
        if over and (after["map"] != before["map"] or had_a_way_out):
            yield f"it exceeds its budgets by {over}"


def compare_on(count):
    trials = [Trial(draw(seed, count)) for seed in range(SEEDS)]
    gpus.simulate(count)
    Accelerator(cpu=True)  # the hooks of some versions log through it
    without = [trial.outcome() for trial in trials]
    hfpatch.activate(strict=True)
    found, tally = [], Counter()
    for trial, before in zip(trials, without):
        after = trial.outcome()
        found += [f"{fault}: {trial.case}\n  {before}\n  {after}" for fault in faults(trial, before, after)]
        tally.update(cases=1, ran=bool(before["works"]), runs=bool(after["works"]))
        tally.update(other_map=bool(before["works"]) and before["map"] != after.get("map"))
        tally.update(kept_over_budget=bool(before["works"] and trial.excess(after.get("map", {}))))
    return found, tally


@pytest.mark.unpatched
@pytest.mark.share("last")
@pytest.mark.parametrize(
    "era",
    [
        pytest.param("old", marks=pytest.mark.needs("accelerate >=0.15.0,<0.21.0")),
        pytest.param("middle", marks=pytest.mark.needs("accelerate >=0.21.0,<1.0.0")),
        pytest.param("new", marks=pytest.mark.needs("accelerate >=1.0.0")),
    ],
)
def test_what_ran_still_runs_within_its_budgets(era):
    if torch.cuda.is_available():
        pytest.skip("it simulates its GPUs: hide the real ones with CUDA_VISIBLE_DEVICES=")
    for family in FAMILIES:
        getattr(transformers, family)  # imported once, not in each fork
    results = [in_fork(functools.partial(compare_on, count)) for count in range(1, 9)]
    tally = sum((each for _, each in results), Counter())
    print(era, dict(tally))
    found = [fault for each, _ in results for fault in each]
    assert not found, "\n".join(found)
    assert tally["ran"] >= tally["cases"] // 4
