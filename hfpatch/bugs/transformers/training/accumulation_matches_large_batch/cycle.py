"""The batches since the optimizer's last step."""

from __future__ import annotations

import torch


class Cycle:
    def __init__(self, global_step: int) -> None:
        self.global_step = global_step
        self.weight = 0
        self.last_weight: int | None = None
        self.exchanged = False  # whether the ranks have averaged their gradients already
        self._logged: torch.Tensor | None = None

    def make_room(self, weight: int, parameters: list[torch.Tensor]) -> float:
        """Shrink the gradients so far to their part of the new total, and return the new batch's part."""
        before, self.weight, self.last_weight = self.weight, self.weight + weight, weight
        gradients = [each.grad for each in parameters if each.grad is not None] if before and weight else ()
        if gradients:
            with torch.no_grad():
                torch._foreach_mul_(gradients, before / self.weight)
        return weight / self.weight if weight else 0.0

    def log(self, loss: torch.Tensor, share: float) -> torch.Tensor:
        """What the loop must add to its sum, for that to be the cycle's mean."""
        if not share:  # the mean over no tokens is NaN
            return torch.zeros_like(loss)
        change = loss if self._logged is None else (loss - self._logged) * share
        finite = change.nan_to_num(0, 0, 0)  # the loop leaves out what is not
        self._logged = finite if self._logged is None else self._logged + finite
        return change
