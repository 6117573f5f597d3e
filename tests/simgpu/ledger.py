"""Records which storage lives on which simulated GPU."""

import contextlib
import threading

import torch

from .messages import out_of_memory

CPU = -1
Tensor = torch.Tensor
_Storage = torch.UntypedStorage
_untyped_storage = getattr(Tensor, "untyped_storage", None) or Tensor._storage
_is_batched = torch._C._functorch.is_batchedtensor


class _Thread(threading.local):
    current = 0  # torch.cuda.current_device()
    home = CPU  # where the running call's own scratch tensors belong
    forced = False  # results go to `home` whatever the operands are
    raw = False  # simgpu's own calls: show the CPU tensors as they are
    engine = False  # inside autograd's C++ formulas


thread = _Thread()


class raw_tensors:
    """torch._C.DisableTorchFunction would do, except that 1.13's leaves modes on."""

    def __enter__(self):
        self.before, thread.raw = thread.raw, True

    def __exit__(self, *exc):
        thread.raw = self.before


class Ledger:
    def __init__(self):
        self.capacity = []
        self.entries = {}  # storage address -> (weak reference, gpu, bytes); the weak reference pins the address
        self.used = []
        self.peak = []
        self.transfers = 0
        self.lock = threading.RLock()

    def add_gpu(self, capacity: int) -> None:
        self.capacity.append(capacity)
        self.used.append(0)
        self.peak.append(0)

    def find(self, storage) -> int:
        entry = self.entries.get(storage._cdata)
        return entry[1] if entry else CPU

    def sweep(self):
        with self.lock:
            for key, (ref, gpu, size) in list(self.entries.items()):
                if _Storage._expired(ref):
                    del self.entries[key]
                    self.used[gpu] -= size
                    _Storage._free_weak_ref(ref)

    def place(self, storage, gpu):
        with self.lock:
            ref, gpu, before = self.entries.get(storage._cdata, (None, gpu, 0))
            size = storage.nbytes()
            grow = size - before
            if self.used[gpu] + grow > min(self.peak[gpu], self.capacity[gpu]):
                self.sweep()
            if self.used[gpu] + grow > self.capacity[gpu]:
                raise torch.cuda.OutOfMemoryError(out_of_memory(gpu, grow, self.capacity[gpu], self.used[gpu]))
            self.entries[storage._cdata] = (ref or storage._weak_ref(), gpu, size)
            self.used[gpu] += grow
            self.peak[gpu] = max(self.peak[gpu], self.used[gpu])

    def allocated(self, gpu: int) -> int:
        self.sweep()
        return self.used[gpu]


ledger = Ledger()


def storage_of(tensor):
    with raw_tensors():
        while _is_batched(tensor):  # inside vmap
            tensor = torch._C._functorch.get_unwrapped(tensor)
        return None if tensor.is_meta or tensor.layout != torch.strided else _untyped_storage(tensor)


def where(tensor: Tensor) -> int:
    """The index of the pretend GPU holding `tensor`, or CPU (-1)."""
    storage = storage_of(tensor)
    return CPU if storage is None else ledger.find(storage)


def device_of(place: int) -> torch.device:
    return torch.device("cpu") if place == CPU else torch.device("cuda", place)


def place_of(device):
    """A GPU index, CPU, or None for devices that are none of our business (meta)."""
    device = torch.device("cuda", device) if isinstance(device, int) else torch.device(device)
    if device.type != "cuda":
        return CPU if device.type == "cpu" else None
    index = thread.current if device.index is None else device.index
    if index >= len(ledger.capacity):
        raise RuntimeError("CUDA error: invalid device ordinal")
    return index


def tensors_in(tree):
    if isinstance(tree, Tensor):
        yield tree
    elif isinstance(tree, (list, tuple, dict)):
        for item in tree.values() if isinstance(tree, dict) else tree:
            yield from tensors_in(item)


@contextlib.contextmanager
def thread_state(**changes):
    before = {name: getattr(thread, name) for name in changes}
    thread.__dict__.update(changes)
    try:
        yield
    finally:
        thread.__dict__.update(before)
