"""The simulator against the rules of CUDA. On a machine with two GPUs, the same tests check the rules."""

import copy
import io
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from torch import nn
from torch.utils.checkpoint import checkpoint

from tests import gpus

pytestmark = pytest.mark.unpatched

GPU1 = torch.device("cuda:1")
MIXED = "same device|indices should be"


def one(device, size=3):
    return torch.ones(size, device=device)


def test_factories_and_moves():
    gpus.use_two()
    made = [one(1), torch.tensor([0], device=1), torch.arange(3, device="cuda:1"), torch.empty(0, device=1)]
    made += [torch.zeros_like(one(0), device=1), torch.as_tensor(one("cpu"), device=GPU1)]
    made += [one(1).new_zeros(2), one(1).new_tensor([1.0]), one(1)[1:], one(1).half(), one(1).sum()]
    made += [one(0).to(one(1)), one(0).type_as(one(1)), one(0).cuda(1)]
    assert [(each.device, each.is_cuda, each.get_device()) for each in made] == [(GPU1, True, 1)] * len(made)
    assert torch.device(1) == GPU1


def test_a_move_copies():
    gpus.use_two()
    host = one("cpu")
    moved = host.to(0)
    moved += 1
    assert (host.device.type, host[0], moved.cpu().device.type) == ("cpu", 1, "cpu")
    assert moved.to(0) is moved


def test_mixed_devices_are_refused():
    gpus.use_two()
    for mixed in (
        lambda: one(0) + one(1),
        lambda: one(0) + one("cpu"),
        lambda: torch.cat([one(0), one(1)]),
        lambda: one(0).sum() + one(1),
        lambda: one("cpu")[one(0).long()],
        lambda: nn.Embedding(3, 2).to(0)(one("cpu").long()),
        lambda: torch._foreach_add_([one(0)], [one(1)]),
    ):
        with pytest.raises(RuntimeError, match=MIXED):
            mixed()


def test_the_mixes_that_cuda_allows():
    gpus.use_two()
    allowed = [torch.tensor(2.0) * one(1), one(1)[torch.tensor([0, 1])], one(1)[[0, 1]], one(1).copy_(one(0))]
    assert {each.device for each in allowed} == {GPU1}
    target = one(1)
    target[0], target[1:] = 5, one(0, 2)
    assert target.tolist() == [5, 1, 1]


def test_other_refusals():
    gpus.use_two()
    with pytest.raises(TypeError, match="to numpy"):
        one(0).numpy()
    with pytest.raises(RuntimeError, match="invalid device ordinal"):
        one(torch.cuda.device_count())
    with pytest.raises(NotImplementedError, match="meta"):
        one("meta").to(0)
    with pytest.raises(RuntimeError, match="CUDA out of memory"):
        from tests.simgpu import ledger

        ledger.capacity[:] = [1000] * len(ledger.capacity)
        torch.empty(1000 if ledger.capacity else 1 << 40, device=1)


def test_modules_keep_their_parameters():
    gpus.use_two()
    module = nn.Linear(2, 2)
    weight = module.weight
    assert module.to(1).weight is weight
    assert weight.device == copy.deepcopy(module).weight.device == copy.deepcopy(one(1)).device == GPU1


def test_gradients_and_optimizer_state_follow_the_weights():
    gpus.use_two()
    first, second = nn.Linear(3, 3).to(0), nn.Linear(3, 1).to(1)
    parameters = [*first.parameters(), *second.parameters()]
    optimizer = torch.optim.AdamW(parameters)
    second(first(one(0)).to(1))[0].backward()
    nn.utils.clip_grad_norm_(parameters, 1.0)
    optimizer.step()
    assert all(each.grad.device == each.device == optimizer.state[each]["exp_avg"].device for each in parameters)
    second.to(0)(first(one(0))).sum().backward()
    with pytest.raises(RuntimeError, match=MIXED):  # its state has stayed behind
        optimizer.step()


def test_recomputation_sees_the_gpus():
    gpus.use_two()
    module, x = nn.Linear(3, 3).to(1), one(1).requires_grad_()
    checkpoint(lambda x: module(x) + one(x.device), x, use_reentrant=True).sum().backward()
    assert x.grad.device == GPU1


def test_data_parallel():
    gpus.use_two()
    module = nn.Linear(3, 1).to(0)
    output = nn.DataParallel(module, [0, 1])(torch.ones(4, 3))
    output.sum().backward()
    assert output.device == module.weight.grad.device == torch.device("cuda:0")
    assert module.weight.grad.tolist() == [[4, 4, 4]]


def test_memory_is_counted_by_storage():
    gpus.use_two()
    before = torch.cuda.memory_allocated(1)
    whole = one(1, 1024)
    view = whole[1:]
    assert torch.cuda.memory_allocated(1) == before + 4096
    del whole, view
    assert torch.cuda.memory_allocated(1) == before


def test_saving_keeps_the_device():
    gpus.use_two()
    file = io.BytesIO()
    torch.save(one(1), file)
    for asked, expected in ((None, "cuda:1"), ("cpu", "cpu"), ("cuda:0", "cuda:0")):
        file.seek(0)
        assert str(torch.load(file, map_location=asked).device) == expected


def test_a_thread_makes_no_operator(monkeypatch):
    """Two that make the same one can crash torch."""
    gpus.use_two()
    made, init = [], torch._ops.OpOverload.__init__

    def record(self, *arguments, **keywords):
        made.append(threading.current_thread())
        init(self, *arguments, **keywords)

    monkeypatch.setattr(torch._ops.OpOverload, "__init__", record)
    vars(torch.ops.aten.erfinv).pop("default", None)  # an import may have made it
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(lambda: one(1).erfinv().device).result() == GPU1
    assert set(made) <= {threading.main_thread()}
