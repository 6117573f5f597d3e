"""What planning may cost: against the newest accelerate, and for ten times the tensors."""

from __future__ import annotations

LIMITS = {"time": 1, "growth": 12}


def is_over(figures: dict[str, float]) -> bool:
    return any(figures[name] > limit for name, limit in LIMITS.items())
