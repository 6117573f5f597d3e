"""Reads and adds to a checkpoint's file of random states. The libraries ignore keys that they do not know."""

from __future__ import annotations

import io
import os
import pickle
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

import torch

from hfpatch.bugs._shared.safe_loading.numpy_random_state import numpy_state_allowed
from hfpatch.patching.handle import Patch

FILE_ERRORS = (OSError, EOFError, RuntimeError, pickle.UnpicklingError)


def of_process(folder: str | os.PathLike[str], process_index: int) -> str:
    """Where Accelerator.save_state() puts it."""
    return os.path.join(folder, f"random_states_{process_index}.pkl")


def read(file: str) -> dict[str, Any]:
    with open(file, "rb") as opened:
        return _load(opened)


def _load(file: IO[bytes]) -> dict[str, Any]:
    """A checkpoint may come from anybody, and before 2.6 torch restricts only the format that it writes itself."""
    serialization = torch.serialization
    if not serialization._is_zipfile(file):
        raise pickle.UnpicklingError("it is not in torch's zip format")
    with serialization._open_zipfile_reader(file) as archive:
        if serialization._is_torchscript_zip(archive):
            raise pickle.UnpicklingError("it holds a TorchScript program")
    file.seek(0)
    if not hasattr(serialization, "add_safe_globals"):  # its own restricted loader cannot read numpy's state
        from hfpatch.bugs._shared.safe_loading.restricted_pickle import Policy, pickle_module

        return torch.load(file, pickle_module=pickle_module(Policy()))
    with numpy_state_allowed():
        return torch.load(file, weights_only=True)


def add(patch: Patch, file: str, key: str, value: Any) -> None:
    """If this fails, or the job is killed meanwhile, the file is as the library wrote it."""
    new = f"{file}.new"
    try:
        states = _load(io.BytesIO(Path(file).read_bytes()))  # this run wrote it, so safetensors-only need not object
        if key not in states:
            torch.save({**states, key: value}, new)
            os.replace(new, file)
    except FILE_ERRORS as error:  # some mounts of object stores cannot rename, which must not end the run
        patch.warn_once(f"cannot add {key!r} to {file}, so resuming from it is not fixed: {error}")
        with suppress(OSError):
            os.remove(new)
