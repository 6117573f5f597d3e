"""The errors of a CUDA build of torch, word for word, so that `hfpatch diagnose` is tested on what users see."""

import torch
from packaging.version import Version

_RELEASE = Version(torch.__version__).release
_SAME_DEVICE = "Expected all tensors to be on the same device, but"
# Generated code checks the arguments of these, and names them. The others are checked as they are iterated over.
_CHECKED = {
    *("addmm", "mm", "bmm", "baddbmm", "cat", "gather", "scatter", "scatter_", "index_select", "index_add_"),
    *("native_layer_norm", "native_batch_norm", "native_group_norm", "nll_loss_forward", "convolution"),
}


def mixed_devices(operation, argument, first, other):
    """`argument` is the first that lies on `other`."""
    if operation == "embedding":
        operation, argument = "index_select", "index"
    if operation in ("index", "index_put", "index_put_"):
        return f"indices should be either on cpu or on the same device as the indexed tensor ({first})"
    two = f"{_SAME_DEVICE} found at least two devices, {first} and {other}!"
    if operation not in _CHECKED:
        return two
    method = f"wrapper_{'CUDA' if _RELEASE >= (2,) else ''}_{operation}".replace("wrapper__", "wrapper_")
    if _RELEASE < (2, 8):
        return f"{two} (when checking argument for argument {argument} in method {method})"
    where = f"{argument} is on {other}, different from other tensors on {first}"
    return f"{_SAME_DEVICE} got {where} (when checking argument in method {method})"


def out_of_memory(gpu, wanted, capacity, used):
    tried, total, free, held = map(_size, (wanted, capacity, capacity - used, used))
    if _RELEASE < (2, 1):
        details = f"{total} total capacity; {held} already allocated; {free} free; {held} reserved in total by PyTorch"
        return f"CUDA out of memory. Tried to allocate {tried} (GPU {gpu}; {details})"
    room = f"GPU {gpu} has a total capacity of {total} of which {free} is free."
    return f"CUDA out of memory. Tried to allocate {tried}. {room}"


def _size(count):
    for unit, size in (("GiB", 1 << 30), ("MiB", 1 << 20), ("KiB", 1 << 10)):
        if count > size:
            return f"{count / size:.2f} {unit}"
    return f"{count} bytes"
