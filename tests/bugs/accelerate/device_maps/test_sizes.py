"""Sizes and device maps, against the bytes of the real model."""

import inspect
import random
from unittest import mock

import pytest
import torch
import transformers
from accelerate import dispatch_model, infer_auto_device_map, init_empty_weights
from accelerate.utils import modeling
from torch import nn
from transformers import BertConfig, BloomConfig, GPT2Config, GPTNeoConfig, GPTNeoXConfig, T5Config

import hfpatch
from hfpatch.bugs.accelerate.device_maps._probing import Tied, bytes_of
from hfpatch.runtime import notices
from tests import gpus
from tests.stack import here

SMALL = {"vocab_size": 500, "hidden_size": 16, "num_hidden_layers": 12, "num_attention_heads": 2}
T5 = {"vocab_size": 500, "d_model": 16, "d_ff": 32, "d_kv": 8, "num_layers": 12, "num_heads": 2}
MODELS = {
    "gpt2": ("GPT2LMHeadModel", lambda: GPT2Config(**SMALL)),
    "gpt2-wide": ("GPT2LMHeadModel", lambda: GPT2Config(**{**SMALL, "vocab_size": 3000}, n_positions=8)),
    "gpt2-untied": ("GPT2LMHeadModel", lambda: GPT2Config(**SMALL, tie_word_embeddings=False)),
    "t5": ("T5ForConditionalGeneration", lambda: T5Config(**T5)),
    "t5-untied": ("T5ForConditionalGeneration", lambda: T5Config(**T5, tie_word_embeddings=False)),
    "bloom": ("BloomForCausalLM", lambda: BloomConfig(**SMALL)),
    "bert": ("BertForMaskedLM", lambda: BertConfig(**SMALL, intermediate_size=32)),
    "neo": (
        "GPTNeoForCausalLM",
        lambda: GPTNeoConfig(
            **SMALL, num_layers=12, attention_types=[[["global", "local"], 6]], max_position_embeddings=64
        ),
    ),
    "pythia": ("GPTNeoXForCausalLM", lambda: GPTNeoXConfig(**SMALL, intermediate_size=32, max_position_embeddings=64)),
}


def build(name, empty=False):
    class_name, config = MODELS[name]
    cls = getattr(transformers, class_name)
    if not empty:
        return cls(config())
    tie_weights = cls.tie_weights
    cls.tie_weights = lambda *args, **kwargs: None  # as in from_pretrained, which ties after it has planned
    try:
        with init_empty_weights():
            return cls(config())
    finally:
        cls.tie_weights = tie_weights


def all_parameters(model):
    for prefix, module in model.named_modules(remove_duplicate=False):
        for name, parameter in module._parameters.items():
            if parameter is not None:
                yield f"{prefix}.{name}".lstrip("."), parameter


def devices_by_weight(real, plan):
    """For each distinct parameter of the real model, the devices that the plan gives its names."""
    found = {}
    for name, parameter in all_parameters(real):
        [device] = [device for key, device in plan.items() if not key or f"{name}.".startswith(f"{key}.")]
        found.setdefault(parameter, set()).add(device)
    return found


def assert_sound(real, plan, budgets):
    placed = devices_by_weight(real, plan)
    assert all(len(devices) == 1 for devices in placed.values()), plan
    for device, budget in budgets.items():
        assert sum(each.numel() * each.element_size() for each in placed if placed[each] == {device}) <= budget


def snapshot(model):
    tensors = [(name, id(each), each.shape, each._version, each.data_ptr()) for name, each in all_parameters(model)]
    modules = [{key: id(value) for key, value in vars(each).items()} for each in model.modules()]
    return tensors, modules, model.config.to_json_string(), torch.get_rng_state().tolist()


@pytest.mark.parametrize("name", MODELS)
def test_known_models_are_exact_never_split_and_left_untouched(name):
    real, empty = build(name), build(name, empty=True)
    total, before = bytes_of(real), snapshot(empty)
    assert modeling.compute_module_sizes(real)[""] == total
    assert modeling.compute_module_sizes(empty) == modeling.compute_module_sizes(real)
    for model in (empty, real):
        for twelfths in range(3, 13):
            budgets = {0: total * twelfths // 12, 1: total * 3, "cpu": total * 3}
            plan = infer_auto_device_map(model, dict(budgets), list(real._no_split_modules or ()))
            assert_sound(real, plan, budgets)
    assert snapshot(empty) == before


def test_ties_count_inside_the_empty_context_and_inside_a_wrapper():
    real, empty = build("t5"), build("t5", empty=True)
    with init_empty_weights():
        assert modeling.compute_module_sizes(nn.ModuleDict({"inner": empty}))["inner"] == bytes_of(real)


def test_a_real_model_that_was_untied_counts_both_weights():
    model = build("gpt2")
    model.lm_head.weight = nn.Parameter(model.lm_head.weight.clone())
    assert modeling.compute_module_sizes(model)[""] == bytes_of(model)


def test_a_tie_weights_that_writes_into_tensors_does_not_reach_them():
    class Writes(Tied):
        def tie_weights(self):
            self.real.bias.data = torch.zeros(5, device=self.real.bias.device)
            for parameter in self.parameters():
                parameter.requires_grad_(False)
            return super().tie_weights()

    with init_empty_weights():
        model = Writes()
    model.real = nn.Linear(1, 1)
    assert modeling.compute_module_sizes(model)[""] == bytes_of(Tied().tie_weights()) + 8
    assert model.real.bias.shape == (1,)
    assert all(each.requires_grad for each in model.parameters())


def test_a_tie_weights_that_fails_is_reported(caplog):
    class Fails(Tied):
        def tie_weights(self):
            raise KeyError("no head")

    with init_empty_weights():
        model = Fails()
    assert modeling.compute_module_sizes(model)[""] == bytes_of(Tied())
    assert "Fails.tie_weights() failed" in caplog.text and "no head" in caplog.text


def test_slices_of_one_empty_tensor_are_not_ties():
    whole = torch.empty(8, device="meta")
    assert modeling.compute_module_sizes(nn.ParameterList([nn.Parameter(whole[:4]), nn.Parameter(whole[4:])]))[""] == 32


@pytest.mark.unpatched
def test_without_ties_or_odd_buffers_every_result_is_the_releases_own():
    model = nn.Sequential(nn.Linear(3, 5), nn.ReLU(), nn.Sequential(nn.LayerNorm(5), nn.Linear(5, 7).half()))
    model[0].register_buffer("table", torch.ones(9), persistent=False)
    calls = [{}, {"dtype": torch.float16}, {"dtype": "torch.int8"}, {"dtype": "float64"}]
    later = {"special_dtypes": {"0.weight": "float32"}, "buffers_only": True}
    accepted = inspect.signature(modeling.compute_module_sizes).parameters
    calls += [{"dtype": torch.float16, name: value} for name, value in later.items() if name in accepted]
    if hasattr(modeling, "CustomDtype"):
        calls.append({"dtype": modeling.CustomDtype.INT4})

    def results():
        sizes = [list(modeling.compute_module_sizes(model, **call).items()) for call in calls]
        plans = [modeling.infer_auto_device_map(model, {0: size, "cpu": 999}) for size in range(0, 400, 25)]
        return sizes, plans, modeling.compute_module_sizes(nn.ReLU())[""]

    unpatched = results()
    hfpatch.activate(strict=True)
    assert results() == unpatched
    assert here.fired() == set()
    with pytest.raises(TypeError, match="colour"):
        modeling.compute_module_sizes(model, colour=1)


@pytest.mark.unpatched
def test_find_tied_parameters_and_dtype_byte_size_keep_their_answers():
    def answers():
        return modeling.find_tied_parameters(Tied().tie_weights()), modeling.dtype_byte_size(torch.bool)

    unpatched = answers()
    hfpatch.activate(strict=True)
    assert answers() == unpatched


@pytest.mark.unpatched
def test_a_balanced_map_that_works_is_the_installed_versions_own():
    """With the tied weight counted once, no GPU's share holds the embedding, and all would go to the last."""
    gpus.simulate(4)

    def balanced():
        model = build("gpt2-wide", empty=True)
        shares = modeling.get_balanced_memory(model, None, ["GPT2Block"])
        model.tie_weights()
        return {gpu: shares[gpu] for gpu in range(4)}, modeling.infer_auto_device_map(model, shares, ["GPT2Block"])

    without = balanced()
    hfpatch.activate(strict=True)
    assert (balanced(), here.fired()) == (without, set())


class Masked(nn.Linear):
    def __init__(self):
        super().__init__(2, 2, bias=False)
        self.register_buffer("mask", torch.ones(800, dtype=torch.bool))  # accelerate counts 100 bytes


def test_layers_that_were_counted_too_low_move_on_but_never_to_a_new_disk(caplog):
    model = nn.Sequential(*(Masked() for _ in range(3)))
    assert infer_auto_device_map(model, {0: 1700, 1: 1700}) == {"0": 0, "1": 0, "2": 1}
    # GPU 0 keeps room for one offloaded layer.
    assert infer_auto_device_map(model, {0: 1700, "cpu": 9999}) == {"0": 0, "1": "cpu", "2": "cpu"}
    assert "exceeds" not in caplog.text
    assert infer_auto_device_map(model, {0: 1700}) == {"": 0}
    assert infer_auto_device_map(model, {0: 1700, "cpu": 9999}, dtype=torch.int8) == {"": 0}
    assert "exceeds max_memory by this many bytes: {0: 748}" in caplog.text


def test_a_map_that_comes_down_to_one_gpu_still_takes_inputs_from_the_cpu():
    class Runs(Tied):
        def forward(self, ids):
            return self.head(self.embedding(ids))

    gpus.use_two()
    real, ids = Runs().tie_weights(), torch.arange(4)
    with init_empty_weights():
        model = Runs()
    plan = infer_auto_device_map(model, {0: bytes_of(real) + 1400, "cpu": 99999})  # counted three times, it is split
    assert plan == {"": 0}
    model.to_empty(device="cpu").tie_weights().load_state_dict(real.state_dict())
    assert torch.allclose(dispatch_model(model, plan)(ids), real(ids), atol=1e-4)


def test_tied_weights_that_the_planner_loses_track_of_get_a_map():
    model = nn.Sequential(*(nn.Linear(4, 4) for _ in range(12)))
    model[10].weight = model[1].weight
    model[11].weight = model[1].weight
    model[11].bias = model[2].bias
    for budget in range(200, 1200, 100):
        budgets = {0: budget, "cpu": 9999}
        assert_sound(model, infer_auto_device_map(model, dict(budgets)), budgets)


@pytest.mark.needs("accelerate >=0.15.0")  # from_pretrained cannot dispatch with an older one
def test_from_pretrained_runs_a_tied_model_split_over_gpus(tmp_path):
    real = build("t5").eval()
    real.save_pretrained(tmp_path)
    ids = torch.arange(8)[None]
    expected = real(ids, decoder_input_ids=ids).logits
    gpus.use_two()
    budgets = {0: bytes_of(real) // 2, 1: bytes_of(real) * 2}
    model = type(real).from_pretrained(tmp_path, device_map="auto", max_memory=dict(budgets))
    assert_sound(real, model.hf_device_map, budgets)
    assert gpus.devices(model) == ["cuda:0", "cuda:1"]
    assert torch.allclose(model(ids.to(0), decoder_input_ids=ids.to(0)).logits.cpu(), expected, atol=1e-4)


class Block(nn.ModuleDict):
    """Never split."""


class Tree(nn.ModuleDict):
    """Random modules, with names that are prefixes of each other, and ties that tie_weights() makes."""

    NAMES = ("1", "10", "h", "h1", "head", "ad")
    DTYPES = (torch.bool, torch.uint8, torch.int64, torch.float16, torch.float32)

    def __init__(self, seed):
        super().__init__()
        self.chance, self.leaves = random.Random(seed), []
        self.grow(self, depth=3)
        for _ in range(self.chance.randrange(2)):
            self["again"] = self.chance.choice(self.leaves)
        self.ties = [self.chance.sample(range(len(self.leaves)), 2) for _ in range(self.chance.randrange(5))]

    def grow(self, parent, depth):
        for name in self.chance.sample(self.NAMES, self.chance.randint(2, 4)):
            if depth and self.chance.random() < 0.5:
                parent[name] = self.chance.choice((nn.ModuleDict, nn.ModuleDict, Block))()
                self.grow(parent[name], depth - 1)
                continue
            parent[name] = leaf = nn.Linear(4, self.chance.randint(1, 9), bias=self.chance.random() < 0.5)
            self.leaves.append(leaf)
            if self.chance.random() < 0.3:
                table = torch.zeros(self.chance.randint(1, 40), dtype=self.chance.choice(self.DTYPES))
                leaf.register_buffer("table", table, persistent=self.chance.random() < 0.5)

    def tie_weights(self):
        leaves = [self.get_submodule(name) for name in self.leaf_names]
        for source, target in self.ties:
            leaves[target].weight = leaves[source].weight
        return self

    @property
    def leaf_names(self):
        return [name for name, module in self.named_modules() if isinstance(module, nn.Linear)]


def test_random_trees_are_exact_and_split_only_with_a_warning():
    kept = 0
    for seed in range(150):
        real = Tree(seed).tie_weights()
        with init_empty_weights():
            declared, made = Tree(seed), Tree(seed).tie_weights()
        type(made).tie_weights, tie_weights = (lambda self: None), Tree.tie_weights
        assert modeling.compute_module_sizes(made)[""] == bytes_of(real), seed
        Tree.tie_weights = tie_weights
        real_again = Tree(seed).tie_weights()
        assert modeling.compute_module_sizes(declared)[""] == bytes_of(real_again), seed
        assert modeling.compute_module_sizes(real, dtype=torch.float16)[""] == bytes_of(real_again.half()), seed
        total, chance = bytes_of(real), random.Random(seed)
        for model in (declared, real):
            budgets = {device: chance.randint(0, total) for device in (0, 1, "cpu")}
            with mock.patch.object(notices, "warn_once") as warn_once:
                plan = infer_auto_device_map(model, dict(budgets), ["Block"])
            if warn_once.called:  # the repair would have offloaded the first layer, or needed a new place
                kept += 1
            else:  # these ties change shapes, so what is placed before they are made may outgrow its budget
                assert_sound(real, plan, budgets if model is real else {})
    assert kept < 45  # of 300
