"""Reads and adds to a checkpoint's file of random states. The libraries ignore keys that they do not know."""

from __future__ import annotations

import os
import pickle
from contextlib import suppress
from typing import Any

import torch

from hfpatch.patching.handle import Patch
from hfpatch.patching.helpers.safe_load import numpy_state_allowed

FILE_ERRORS = (OSError, EOFError, RuntimeError, pickle.UnpicklingError)


def of_process(folder: str | os.PathLike[str], process_index: int) -> str:
    """Where Accelerator.save_state() puts it."""
    return os.path.join(folder, f"random_states_{process_index}.pkl")


def read(file: str) -> dict[str, Any]:
    """With the restricted loader wherever it has an allow-list. torch 2.4 and 2.5 warn of any other load."""
    if not hasattr(torch.serialization, "add_safe_globals"):
        return torch.load(file)
    with numpy_state_allowed():
        return torch.load(file, weights_only=True)


def add(patch: Patch, file: str, key: str, value: Any) -> None:
    """If this fails, or the job is killed meanwhile, the file is as the library wrote it."""
    new = f"{file}.new"
    try:
        states = read(file)
        if key not in states:
            torch.save({**states, key: value}, new)
            os.replace(new, file)
    except FILE_ERRORS as error:  # some mounts of object stores cannot rename, which must not end the run
        patch.warn_once(f"cannot add {key!r} to {file}, so resuming from it is not fixed: {error}")
        with suppress(OSError):
            os.remove(new)
