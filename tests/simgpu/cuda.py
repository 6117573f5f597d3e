"""The parts of torch.cuda, DataParallel and serialization that ask the driver."""

import contextlib
import types

import torch

from .ledger import (
    CPU,
    Tensor,
    device_of,
    ledger,
    place_of,
    thread,
    where,
)

# Those of a V100.
_PROPERTIES = {"name": "simgpu", "major": 7, "minor": 0, "multi_processor_count": 80, "is_integrated": False}
_PROPERTIES.update(memory_clock_rate=877_000, memory_bus_width=4096, clock_rate=1_530_000)


def _index(device=None):
    return thread.current if device is None else place_of(device)


class _Stream:
    def __init__(self, *args, **kwargs):
        pass

    def is_capturing(self):
        return False

    wait_stream = synchronize = __enter__ = __exit__ = __init__


class _DeviceGuard:
    def __init__(self, device):
        self.index = None if device is None or device == -1 else _index(device)

    def __enter__(self):
        self.before = thread.current
        if self.index is not None:
            thread.current = self.index

    def __exit__(self, *exc):
        thread.current = self.before


def fake_cuda():
    count = len(ledger.capacity)

    def reset_peak(device=None):
        ledger.peak[_index(device)] = ledger.allocated(_index(device))

    def free_and_total(device=None):
        gpu = _index(device)
        return ledger.capacity[gpu] - ledger.allocated(gpu), ledger.capacity[gpu]

    api = {
        "is_available": lambda: True,
        "device_count": lambda: count,
        "current_device": lambda: thread.current,
        "set_device": lambda device: setattr(thread, "current", _index(device)),
        "device": _DeviceGuard,
        "mem_get_info": free_and_total,
        "memory_allocated": lambda device=None: ledger.allocated(_index(device)),
        "memory_reserved": lambda device=None: ledger.allocated(_index(device)),
        "max_memory_allocated": lambda device=None: ledger.peak[_index(device)],
        "reset_peak_memory_stats": reset_peak,
        "get_device_name": lambda device=None: "simgpu",
        "get_device_capability": lambda device=None: (7, 0),
        "get_device_properties": lambda device=None: types.SimpleNamespace(
            **_PROPERTIES, total_memory=ledger.capacity[_index(device)]
        ),
        "is_bf16_supported": lambda *a, **k: False,
        "is_current_stream_capturing": lambda: False,
        "synchronize": lambda device=None: None,
        "current_stream": _Stream,
        "stream": lambda stream: contextlib.nullcontext(),
    }
    rng = {  # one generator serves every device
        "get_rng_state": lambda device=None: torch.get_rng_state(),
        "set_rng_state": lambda state, device=None: torch.set_rng_state(state),
        "get_rng_state_all": lambda: [torch.get_rng_state() for _ in range(count)],
        "set_rng_state_all": lambda states: torch.set_rng_state(states[0]),
    }
    vars(torch.cuda).update(api, **rng)
    vars(torch.cuda.random).update(rng)
    if hasattr(torch, "accelerator"):  # 2.6 and later
        shared = {name: api[name] for name in ("is_available", "device_count", "current_stream", "synchronize")}
        vars(torch.accelerator).update(
            shared,
            current_accelerator=lambda check_available=False: torch.device("cuda"),
            current_device_index=api["current_device"],
            set_device_index=api["set_device"],
            device_index=_DeviceGuard,
        )

    # The three C++ primitives under nn.DataParallel; replicate(), its threads and its autograd stay torch's own.
    def scatter(tensor, devices, sizes, dim, streams):
        chunks = tensor.split(list(sizes), dim) if sizes else tensor.chunk(len(devices), dim)
        return [chunk.to(device_of(gpu)) for chunk, gpu in zip(chunks, devices)]

    def broadcast(tensors, devices, buffer_size):
        if any(where(t) != devices[0] for t in tensors):
            raise RuntimeError(f"All tensors must be on devices[0]: {devices[0]}")
        return [[t.to(device_of(gpu)) for t in tensors] for gpu in devices]

    torch._C._scatter, torch._C._broadcast_coalesced = scatter, broadcast
    torch._C._gather = lambda tensors, dim, gpu: torch.cat([t.to(device_of(gpu)) for t in tensors], dim)
    torch.nn.parallel._functions._get_stream = _Stream
    Tensor.record_stream = lambda tensor, stream: None
    torch.cuda.nccl.is_available = lambda tensors: False

    group = getattr(torch._C, "_group_tensors_by_device_and_dtype", None)  # C++ since 2.1, and it sees only CPUs

    # torch 2.1 and 2.2 key the groups by the dtype's name.
    named_dtypes = group and isinstance(next(iter(group([[torch.ones(1)]], False)))[1], str)

    def regroup(lists, with_indices=False):
        groups = {}
        for i, first in enumerate(lists[0]):
            dtype = str(first.dtype).replace("torch.", "") if named_dtypes else first.dtype
            columns, indices = groups.setdefault((first.device, dtype), ([[] for _ in lists], []))
            for column, source in zip(columns, lists):
                column.extend(source[i : i + 1])
            indices.extend([i] if with_indices else [])
        return groups

    if group:
        torch._C._group_tensors_by_device_and_dtype = regroup

    def tag(storage):
        gpu = ledger.find(storage)
        return None if gpu == CPU else f"cuda:{gpu}"

    def restore(storage, location):
        if location.startswith("cuda"):
            ledger.place(storage, place_of(location))
            return storage
        return None

    torch.serialization.register_package(1, tag, restore)
