"""What Python sees: `.device`, `.is_cuda`, `.to()`, `.cuda()` and `device=`."""

import torch
from torch.overrides import TorchFunctionMode

from .kernels import move, settle
from .ledger import (
    CPU,
    Tensor,
    device_of,
    place_of,
    tensors_in,
    thread,
    thread_state,
    where,
)

_DEVICE_LIKE = (str, int, torch.device)


def _to(tensor, *args, **kwargs):
    device = kwargs.pop("device", None)
    if args and isinstance(args[0], Tensor):
        place = where(args[0])
        device, args = args[0].device if place == CPU else device_of(place), (args[0].dtype, *args[1:])
    elif args and (args[0] is None or isinstance(args[0], _DEVICE_LIKE)):
        device, args = args[0], args[1:]
    place = None if device is None else place_of(device)
    if place is None:
        return tensor.to(device, *args, **kwargs)
    return move(tensor.to("cpu", *args, **kwargs), place)


def _numpy(func):
    def convert(tensor, *args, **kwargs):
        if where(tensor) != CPU and not kwargs.get("force"):
            raise TypeError(
                f"can't convert {device_of(where(tensor))} device type tensor to numpy. "
                "Use Tensor.cpu() to copy the tensor to host memory first."
            )
        return func(tensor, *args, **kwargs)

    return convert


def _deepcopy(tensor, memo):
    with thread_state(home=CPU, forced=True):
        copied = Tensor.__deepcopy__(tensor, memo)
    settle(copied, (), where(tensor))
    return copied


_METHODS = {
    Tensor.to: _to,
    Tensor.cuda: lambda t, device=None, non_blocking=False, **k: _to(t, "cuda" if device is None else device, **k),
    Tensor.cpu: lambda t, **k: _to(t, "cpu", **k),
    Tensor.type_as: lambda t, other: _to(t, other),
    Tensor.get_device: where,
    Tensor.pin_memory: lambda t, *a, **k: t,
    Tensor.numpy: _numpy(Tensor.numpy),
    Tensor.__array__: _numpy(Tensor.__array__),
    Tensor.__deepcopy__: _deepcopy,
}
_PROPERTIES = {"device": device_of, "is_cuda": lambda place: True, "is_cpu": lambda place: False}


class Surface(TorchFunctionMode):
    def __torch_function__(self, func, types, args=(), kwargs=None):
        kwargs = dict(kwargs or {})
        if thread.raw:
            return func(*args, **kwargs)
        if kwargs.get("pin_memory"):  # as safetensors asks for it. A CPU build has none
            kwargs["pin_memory"] = False
        name = getattr(func, "__name__", "")
        if name == "__get__":
            answer = _PROPERTIES.get(getattr(func.__self__, "__name__", ""))
            place = where(args[0]) if answer else CPU
            return func(*args) if place == CPU else answer(place)
        if func is torch.device or func is torch._C._nn._parse_to:  # a bare integer means CUDA
            if args and type(args[0]) is int:
                args = (f"cuda:{args[0]}", *args[1:])
            return func(*args, **kwargs)
        if func in _METHODS:
            return _METHODS[func](*args, **kwargs)
        place = None if kwargs.get("device") is None else place_of(kwargs["device"])
        if place is not None:
            with thread_state(home=place, forced=True, engine=False):
                result = func(*args, **{**kwargs, "device": "cpu"})
            return move(result, place) if isinstance(result, Tensor) else result
        home = next((p for p in map(where, tensors_in((args, kwargs))) if p != CPU), CPU)
        with thread_state(home=home, forced=False, engine=False):
            result = func(*args, **kwargs)
        return move(result, home) if name == "new_tensor" else result


class Engine:
    """Hooks, custom Functions and checkpoint recomputation run inside backward and must see the GPUs too."""

    def __init__(self, real):
        self.real = real

    def __getattr__(self, name):
        return getattr(self.real, name)

    def run_backward(self, *args, **kwargs):
        with thread_state(home=CPU, forced=False, engine=True), Surface():
            return self.real.run_backward(*args, **kwargs)
