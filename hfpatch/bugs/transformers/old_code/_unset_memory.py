"""Shows which parts of a tensor nothing has written to."""

import torch

_UNSET = (0xA5, 0xFF)  # bytes that no computation gives. In floats of two and four bytes they are a NaN


def _pattern(tensor: torch.Tensor) -> torch.Tensor:
    """The bytes of one element that is unset."""
    size = tensor.element_size()
    return torch.tensor((_UNSET * size)[:size], dtype=torch.uint8, device=tensor.device)


def mark_unset(tensor: torch.Tensor) -> None:
    if tensor.element_size() > 1:
        tensor.copy_(_pattern(tensor).view(tensor.dtype)[0])
    else:
        tensor.view(torch.uint8).fill_(_UNSET[0])


def where_unset(tensor: torch.Tensor, any_nan: bool) -> torch.Tensor:
    if any_nan and tensor.dtype in (torch.float16, torch.bfloat16, torch.float32):
        return tensor.isnan()  # also where `_init_weights` has only scaled it
    matches = tensor.detach().reshape(-1).view(torch.uint8).view(-1, tensor.element_size()) == _pattern(tensor)
    return matches.all(1).view(tensor.shape) if tensor.element_size() > 1 else matches.all()
