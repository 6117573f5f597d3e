"""prepare() and device maps, on two GPUs."""

import contextlib
import copy
import pickle

import pytest
import torch
from accelerate import Accelerator, dispatch_model
from torch import nn

import hfpatch
from hfpatch.bugs._shared.probing.models import half_on_disk
from tests import gpus, simgpu
from tests.stack import here
from tests.stack.forks import in_fork

BOTH = ["cuda:0", "cuda:1"]


class Nested(nn.Module):
    def __init__(self, *models):
        super().__init__()
        self.levels = nn.ModuleDict({"deep": nn.ModuleList(models)})
        self.scale = nn.Parameter(torch.ones(2))
        self.register_buffer("shift", torch.zeros(2))

    def forward(self, **batch):
        return {"loss": (sum(model(**batch)["loss"] for model in self.levels.deep) * self.scale + self.shift).mean()}


def test_a_split_model_stays_and_learns():
    gpus.use_two()
    model = gpus.gpt2(gpus.SPLIT)
    losses = gpus.accelerator_losses(model)
    assert gpus.devices(model) == BOTH
    assert gpus.close(losses, gpus.plain_losses(gpus.gpt2()))


@pytest.mark.parametrize("device_map", [gpus.SPLIT, {"": 0}, gpus.GPU_AND_CPU], ids=["split", "gpu0", "offloaded"])
def test_a_wrappers_head_is_moved(device_map):
    gpus.use_two()
    model, reference = gpus.WithHead(gpus.gpt2(device_map)), gpus.WithHead(gpus.gpt2())
    reference.body.transformer.h[1].requires_grad_(device_map is not gpus.GPU_AND_CPU)
    before = gpus.devices(model.body)
    losses = gpus.accelerator_losses(model)
    assert (gpus.devices(model.body), gpus.devices(model.head)) == (before, ["cuda:0"])
    assert gpus.close(losses, gpus.plain_losses(reference))


def test_several_dispatched_parts_at_any_depth():
    gpus.use_two()
    model = Nested(Nested(gpus.gpt2(gpus.SPLIT)), gpus.gpt2(), gpus.gpt2(gpus.SPLIT))
    losses = gpus.accelerator_losses(model)
    assert [gpus.devices(part) for part in model.levels.deep] == [BOTH, ["cuda:0"], BOTH]
    assert model.scale.is_cuda and model.shift.is_cuda
    assert gpus.close(losses, gpus.plain_losses(Nested(Nested(gpus.gpt2()), gpus.gpt2(), gpus.gpt2())))


@pytest.mark.parametrize("device_map", [gpus.SPLIT, {"": 0}], ids=["split", "gpu0"])
def test_a_head_attached_to_the_dispatched_model_itself_is_moved(device_map):
    gpus.use_two()
    model = gpus.gpt2(device_map)
    model.value_head = nn.Linear(2, 1)
    assert gpus.devices(Accelerator().prepare(model).value_head) == ["cuda:0"]


def test_a_wrapper_that_copies_the_map_still_has_its_head_moved():
    gpus.use_two()
    model = gpus.WithHead(gpus.gpt2(gpus.SPLIT))
    model.hf_device_map = model.body.hf_device_map
    Accelerator().prepare(model)
    assert (gpus.devices(model.body), gpus.devices(model.head)) == (BOTH, ["cuda:0"])


def test_a_head_that_was_put_on_a_gpu_stays_there():
    gpus.use_two()
    model = gpus.WithHead(gpus.gpt2(gpus.SPLIT))
    model.head.to(1)
    assert gpus.devices(Accelerator().prepare(model).head) == ["cuda:1"]


def test_a_weight_shared_with_the_dispatched_part_stays():
    gpus.use_two()
    body = nn.Sequential(nn.Linear(2, 2), nn.Linear(2, 2))
    body = dispatch_model(body, {"0": torch.device("cpu"), "1": 1}, main_device=torch.device("cpu"))
    model = nn.Sequential(body, nn.Linear(2, 2))
    model[1].weight = body[0].weight
    Accelerator().prepare(model)
    assert (str(body[0].weight.device), str(model[1].bias.device)) == ("cpu", "cuda:0")


def test_device_placement_false_moves_nothing():
    gpus.use_two()
    model = Accelerator(device_placement=False).prepare(gpus.WithHead(gpus.gpt2(gpus.SPLIT)))
    assert (gpus.devices(model.body), gpus.devices(model.head)) == (BOTH, ["cpu"])
    assert here.fired() <= {"dispatch-shares-tied-weights"}


@pytest.mark.needs("accelerate >=0.13.0")
def test_placement_asked_for_one_object_is_honoured():
    gpus.use_two()
    accelerator = Accelerator()
    for placing, head in ((False, "cpu"), (True, "cuda:0")):
        model = accelerator.prepare(gpus.WithHead(gpus.gpt2(gpus.SPLIT)), device_placement=[placing])
        assert (gpus.devices(model.body), gpus.devices(model.head)) == (BOTH, [head])
    assert accelerator.device_placement is True


@pytest.mark.unpatched
@pytest.mark.parametrize("device_map", [None, {"": 0}, {"": 1}], ids=["none", "gpu0", "gpu1"])
def test_a_bare_model_ends_where_it_works_without_hfpatch(device_map):
    def place(patched):
        gpus.use_two()
        if patched:
            hfpatch.activate(strict=True)
        model = Accelerator().prepare(gpus.gpt2(device_map))
        return gpus.devices(model), hasattr(model, "_hf_hook")

    (without, hooked), (patched, _) = in_fork(lambda: place(False)), in_fork(lambda: place(True))
    assert patched == (["cuda:1"] if hooked and device_map == {"": 1} else without)


@pytest.mark.needs("prepare-moves-unmapped-modules")
@pytest.mark.parametrize("is_trained", [True, False])
@pytest.mark.parametrize("inputs_on", ["cpu", "cuda:0"])
def test_a_head_ends_up_where_its_inputs_are(inputs_on, is_trained):
    gpus.use_two()
    model = gpus.WithHead(gpus.gpt2(gpus.SPLIT))
    model.head.requires_grad_(is_trained)
    Accelerator().prepare(model)
    assert b"hfpatch" not in pickle.dumps(model.head._forward_pre_hooks)
    assert copy.deepcopy(model.head).cpu()(torch.ones(64)).shape == (1,)
    assert str(model.head(torch.ones(64, device=inputs_on)).device) == inputs_on
    assert (gpus.devices(model.head), len(model.head._forward_pre_hooks)) == ([inputs_on], 0)


class WithTable(nn.Module):
    def __init__(self, rows, calls_it):
        super().__init__()
        self.table, self.calls_it = nn.Embedding(rows, 4), calls_it
        self.body = dispatch_model(nn.Sequential(nn.Linear(4, 4), nn.Linear(4, 1)), {"0": 0, "1": 1})

    def forward(self, ids):
        return self.body(self.table(ids) if self.calls_it else nn.functional.embedding(ids, self.table.weight))


@pytest.mark.needs("prepare-moves-unmapped-modules")
@pytest.mark.parametrize(("rows", "calls_it"), [(20_000, True), (10, True), (10, False)])
def test_a_trainable_table_that_is_meant_for_the_cpu_trains_and_resumes_there(rows, calls_it):
    simgpu.install(2, capacity=200_000)
    saved = None
    for _ in ("first run", "resumed run"):
        model = WithTable(rows, calls_it)
        model, optimizer = Accelerator().prepare(model, torch.optim.Adam(model.parameters()))
        if saved is not None:
            optimizer.load_state_dict(saved)
        model(torch.tensor([1, 2])).sum().backward()
        optimizer.step()
        saved = optimizer.state_dict()
        assert gpus.devices(model.table) == ["cpu"]


@pytest.mark.needs("accelerate >=0.14.0")
@pytest.mark.share("ends")
@pytest.mark.parametrize("is_frozen", [True, False])
def test_an_optimizer_refuses_offloaded_weights_unless_they_are_frozen_by_its_first_step(is_frozen):
    accelerator, model = Accelerator(), half_on_disk()
    optimizer = accelerator.prepare(torch.optim.SGD(model.parameters(), lr=1))
    model.second.requires_grad_(not is_frozen)
    accelerator.backward(model(torch.ones(2)).sum())
    with (
        contextlib.nullcontext() if is_frozen else pytest.raises(ValueError, match="2 trainable weights are offloaded")
    ):
        optimizer.step()


@pytest.mark.share("ends")
def test_what_is_prepared_says_so():
    model = nn.Linear(1, 1)
    prepared = Accelerator().prepare(model, torch.optim.SGD(model.parameters(), lr=1), torch.utils.data.DataLoader([0]))
    assert [each._is_accelerate_prepared for each in prepared] == [True] * 3
