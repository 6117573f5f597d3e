"""Brings in or moves the operands of an operation that is about to fail, for being offloaded or on several devices."""

from __future__ import annotations

from contextlib import contextmanager
from typing import Any, Callable, Iterator

import torch
from torch import nn
from torch.overrides import TorchFunctionMode, _pop_mode, _push_mode

from hfpatch.bugs._shared.offloading import weight_behind

# Only those that never take several devices. `copy_`, `to` and `ctc_loss` are among those that do.
_ONE_DEVICE = frozenset(
    """
    add radd iadd sub rsub isub mul rmul imul div rdiv idiv truediv rtruediv itruediv pow maximum minimum
    eq ne lt le gt ge and iand or ior logical_and logical_or where masked_fill masked_scatter masked_select
    gather scatter scatter_add index_select index_add cat concat stack matmul mm bmm einsum linear embedding layer_norm
    conv1d conv2d
    cross_entropy nll_loss mse_loss l1_loss smooth_l1_loss kl_div binary_cross_entropy binary_cross_entropy_with_logits
    """.split()  # noqa: SIM905
)
# Those by which a model reads a weight's values. The hooks themselves only ask a placeholder about its form.
_READING = _ONE_DEVICE.union(
    """
    getitem t transpose permute view reshape squeeze unsqueeze expand expand_as repeat flatten contiguous split chunk
    float exp neg norm normalize weight_norm multi_head_attention_forward
    """.split()  # noqa: SIM905
)
# Given a placeholder beside real values, these may return uninitialised memory.
_UNCHECKED = frozenset(("conv1d", "conv2d", "linear", "matmul", "mm", "bmm"))


class Aligning(TorchFunctionMode):
    def __init__(self, model: nn.Module, fired: Callable[[], None]) -> None:
        super().__init__()
        self._model, self._fired, self.has_moved = model, fired, False

    def __torch_function__(self, function: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None) -> Any:
        name, kwargs = getattr(function, "__name__", "").strip("_"), kwargs or {}
        if name == "get":  # of an attribute
            name = "t" if getattr(getattr(function, "__self__", None), "__name__", "") in ("T", "mT") else name
        if name in _READING and any(map(_is_placeholder, _tensors((args, kwargs)))):
            written = args[0] if _writes_in_place(function) else kwargs.get("out")
            args, kwargs = _changed((args, kwargs), lambda each: each if each is written else self._bring_in(each))
            if name in _UNCHECKED:
                self._refuse_placeholders(list(_tensors((args, kwargs))))
        if name in _ONE_DEVICE:
            target = _common_device(list(_tensors((args, kwargs))), in_place=_writes_in_place(function))
            if target is not None:
                args, kwargs = self._move((args, kwargs), target)
        elif name in ("getitem", "setitem") and _index_is_elsewhere(args[0], args[1]):
            args = (args[0], *self._move(args[1:], args[0].device))
        return function(*args, **kwargs)

    def _move(self, value: Any, device: torch.device) -> Any:
        self.has_moved = True
        self._fired()
        return _changed(value, lambda each: each.to(device))

    def _bring_in(self, tensor: torch.Tensor) -> torch.Tensor:
        weight = weight_behind(tensor, self._model) if _is_placeholder(tensor) else None
        if weight is None or _lacks_its_adapter(tensor, self._model):
            return tensor
        self.has_moved = True
        self._fired()
        return weight

    def _refuse_placeholders(self, operands: list[torch.Tensor]) -> None:
        withheld = any(_is_placeholder(each) and _lacks_its_adapter(each, self._model) for each in operands)
        if withheld and not all(each.is_meta for each in operands):
            raise RuntimeError("The model reads an offloaded (meta) weight that has an adapter. Merge that first.")

    def __exit__(self, *error: Any) -> None:
        self._leave()

    @contextmanager
    def paused(self) -> Iterator[None]:
        position = self._leave()
        try:
            yield
        finally:
            if position is not None:
                with _modes() as modes:
                    modes.insert(position, self)

    def _leave(self) -> int | None:
        """The model may have entered a mode since, as `with torch.device()` does. Another thread lacks this one."""
        with _modes() as modes:
            position = next((position for position, each in enumerate(modes) if each is self), None)
            if position is not None:
                del modes[position]
        return position


@contextmanager
def _modes() -> Iterator[list[Any]]:
    """This thread's stack of modes, from the bottom, as a list to edit."""
    modes = [_pop_mode() for _ in range(torch._C._len_torch_function_stack())][::-1]
    try:
        yield modes
    finally:
        for each in modes:
            _push_mode(each)


def _is_placeholder(tensor: torch.Tensor) -> bool:
    """A quantized weight is of another class, and needs more than a move."""
    return type(tensor) is nn.Parameter and tensor.is_meta


def _lacks_its_adapter(weight: torch.Tensor, model: nn.Module) -> bool:
    """A model that reads such a weight, as WavLM does, would silently run without the adapter."""
    unmerged = (each for each in model.modules() if getattr(each, "merged", None) is False)
    return any(getattr(each, "weight", None) is weight for each in unmerged)


def _writes_in_place(function: Callable[..., Any]) -> bool:
    name = function.__name__
    return name.startswith("__i") if name.endswith("__") else name.endswith("_")


def _index_is_elsewhere(tensor: torch.Tensor, index: Any) -> bool:
    """An index on the CPU goes with anything."""
    return any(each.device.type != "cpu" and each.device != tensor.device for each in _tensors(index))


def _common_device(operands: list[torch.Tensor], in_place: bool) -> torch.device | None:
    """None if they go together as they are, or cannot be helped. A scalar on the CPU goes with anything."""
    devices = [each.device for each in operands if each.dim() or each.device.type != "cpu"]
    if len(set(devices)) < 2 or any(each.is_meta and isinstance(each, nn.Parameter) for each in operands):
        return None
    return operands[0].device if in_place else next(each for each in devices if each.type != "cpu")


def _tensors(value: Any) -> Iterator[torch.Tensor]:
    if isinstance(value, torch.Tensor):
        yield value
    elif type(value) in (list, tuple, dict):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _tensors(each)


def _changed(value: Any, change: Callable[[torch.Tensor], torch.Tensor]) -> Any:
    if type(value) is dict:
        return {name: _changed(each, change) for name, each in value.items()}
    if type(value) in (list, tuple):
        return type(value)(_changed(each, change) for each in value)
    return change(value) if isinstance(value, torch.Tensor) else value
