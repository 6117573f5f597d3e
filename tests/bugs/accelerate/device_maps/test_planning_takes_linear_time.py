import copy
import inspect
import os
import random

import pytest
import torch
from accelerate import infer_auto_device_map
from accelerate.utils import modeling
from torch import nn

import hfpatch
from hfpatch.bugs.accelerate.device_maps._probing import as_if_with_gpus
from hfpatch.bugs.accelerate.device_maps.planning_takes_linear_time import patch
from tests.stack import here

pytestmark = pytest.mark.needs("planning-takes-linear-time")

SEEDS = 10 * int(os.environ.get("DEVICE_MAP_SEEDS", "2"))
NAMES = ("h", "h1", "head", "layer", "layers", "1", "10", "w")  # some begin or contain others


class Block(nn.Module):
    pass


def draw_module(chance, depth):
    if depth == 0 or chance.random() < 0.2:
        return chance.choice([nn.Linear(2, chance.choice((2, 2, 2, 8)), bias=chance.random() < 0.5), nn.ReLU()])
    if depth > 1 and chance.random() < 0.4:
        block = draw_module(chance, depth - 1)
        return nn.ModuleList(copy.deepcopy(block) for _ in range(chance.choice((3, 12))))
    module = chance.choice((Block, nn.Module))()
    for name in chance.sample(NAMES, chance.randint(1, 4)):
        module.add_module(name, draw_module(chance, depth - 1))
    if chance.random() < 0.2:
        module.scale = nn.Parameter(torch.ones(chance.choice((1, 40))))
    if chance.random() < 0.2:
        module.register_buffer("mask", torch.ones(9, dtype=chance.choice((torch.bool, torch.int64))))
    return module


def draw(seed):
    chance = random.Random(seed)
    model = nn.ModuleDict({name: draw_module(chance, 3) for name in chance.sample(NAMES, 3)})
    model["last"] = nn.Linear(2, 2)
    layers = [each for each in model.modules() if isinstance(each, nn.Linear)]
    for _ in range(chance.choice((0, 0, 1, 3))):
        chance.choice(layers).weight = chance.choice(layers).weight
    if chance.random() < 0.1:
        model["again"] = chance.choice(layers)
    total, count = 4 * sum(each.numel() for each in model.parameters()), chance.randint(2, 5)
    budgets = {each: int(total * chance.uniform(0.3, 2) / count) + 1 for each in (*range(count), "cpu")}
    options = {"no_split_module_classes": chance.choice((None, ["Block"], "Block", ["Absent", "Block", "Linear"]))}
    options["dtype"] = chance.choice((None, torch.float16))
    more = {"clean_result": chance.random() < 0.7, "fallback_allocation": chance.random() < 0.2}
    known = inspect.signature(infer_auto_device_map).parameters
    return model, budgets, options, chance.random() < 0.3, {name: more[name] for name in more if name in known}


def outcome(model, budgets, options, low_zero, more):
    with as_if_with_gpus():
        shares = modeling.get_balanced_memory(model, dict(budgets), **options, low_zero=low_zero)
    try:
        plan = infer_auto_device_map(model, dict(shares), **options, **more)
    except (IndexError, AttributeError) as error:  # bugs that other patches fix
        return repr(shares), type(error)
    # Before 0.19.0 the order of the joined entries follows from Python's hashes in a way of its own.
    return repr(shares), type(plan), list(plan.items()) if here.has("accelerate >=0.19.0") else dict(plan)


@pytest.mark.unpatched
@pytest.mark.share("named")
@pytest.mark.filterwarnings("ignore")
def test_shares_and_maps_are_those_of_the_installed_version():
    cases = [draw(seed) for seed in range(SEEDS)]
    expected = [outcome(*case) for case in cases]
    patch.FEWEST_MODULES = 0
    hfpatch.activate(enable="planning-takes-linear-time", disable=("crash", "wrong-result"), strict=True)
    assert [seed for seed, case in enumerate(cases) if outcome(*case) != expected[seed]] == []
    assert here.record("planning-takes-linear-time").fired == 2 * SEEDS


def test_a_replaced_helper_keeps_it_out():
    model = nn.Sequential(*(nn.Linear(1, 1) for _ in range(patch.FEWEST_MODULES)))
    modeling.get_max_layer_size = lambda *arguments: (800, ["never struck"])
    assert list(infer_auto_device_map(model, {0: 816, "cpu": 9000}).values()).count(0) == 2
    assert "planning-takes-linear-time" not in here.fired()
