"""Turns results and files into plain data that is equal only if they are."""

import hashlib
import io
import json
import pickle
import random
import re
import zipfile
from collections.abc import Mapping
from pathlib import Path

import numpy
import torch

_TIMING = re.compile(r"_(runtime|per_second|time)$")


def _digest(data):
    return hashlib.sha256(data).hexdigest()[:16]


def plain(value):
    if isinstance(value, torch.nn.Module):
        tensors = [*value.named_parameters(), *value.named_buffers()]
        return {"class": type(value).__name__, **{name: plain(tensor) for name, tensor in tensors}}
    if isinstance(value, torch.Tensor):
        return f"{value.dtype} {list(value.shape)} on {value.device}, grad {value.requires_grad}: {_values(value)}"
    if isinstance(value, (numpy.ndarray, numpy.generic)):
        return f"{value.dtype} {list(value.shape)}: {_digest(value.tobytes())}"
    if isinstance(value, Mapping):
        return {str(key): plain(each) for key, each in value.items() if not _TIMING.search(str(key))}
    if isinstance(value, (list, tuple)):
        return [plain(each) for each in value]
    if isinstance(value, (set, frozenset)):
        return sorted(map(plain, value), key=str)
    if value is None or isinstance(value, (str, int, float, bytes, type, torch.device, torch.dtype)):
        return repr(value)  # so that NaN equals NaN, and 1 does not equal True
    raise TypeError(f"an idiom cannot return a {type(value).__name__}: there is no way to compare it")


def _values(tensor):
    if tensor.is_meta:
        return "none"
    flat = tensor.detach().cpu().reshape(-1).tolist()
    return flat if len(flat) <= 8 else _digest(repr(flat).encode())


def random_state():
    states = {"torch": torch.get_rng_state().numpy().tobytes(), "python": pickle.dumps(random.getstate())}
    states["numpy"] = pickle.dumps(numpy.random.get_state())
    return {name: _digest(state) for name, state in states.items()}


def files(folder, read):
    found = [each for each in sorted(Path(folder).rglob("*")) if each.is_file()]
    return {str(each.relative_to(folder)): _content(each) if read else "written" for each in found}


def _content(file):
    data = file.read_bytes()
    if zipfile.is_zipfile(file):
        with zipfile.ZipFile(file) as archive:
            pickled = b"".join(archive.read(name) for name in archive.namelist() if name.endswith(".pkl"))
        if b"hfpatch." in pickled:
            return "it cannot be loaded without hfpatch"
        if file.name == "training_args.bin":  # it holds the time of day
            return sorted(set(map(bytes.decode, re.findall(rb"\w*hfpatch\w*", pickled))))
        return plain(torch.load(io.BytesIO(data), map_location="cpu", weights_only=False))
    if file.suffix == ".json":
        return plain(json.loads(data))
    return _digest(data)
