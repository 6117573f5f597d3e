"""Reads and adds to a checkpoint's file of random states. The libraries ignore keys that they do not know."""

from __future__ import annotations

import os
from typing import Any

import torch

from hfpatch.patches._safe_load import numpy_state_allowed


def of_process(folder: str | os.PathLike[str], process_index: int) -> str:
    """Where Accelerator.save_state() puts it."""
    return os.path.join(folder, f"random_states_{process_index}.pkl")


def read(file: str) -> dict[str, Any]:
    with numpy_state_allowed():
        return torch.load(file)


def add(file: str, key: str, value: Any) -> None:
    """A job that is killed meanwhile still has the file as it was."""
    states = read(file)
    if key not in states:
        torch.save({**states, key: value}, f"{file}.new")
        os.replace(f"{file}.new", file)
