"""Reads a checkpoint for one GPU and the disk, and notes the device that safetensors is asked for."""

from unittest import mock

from accelerate.utils import modeling

from hfpatch.bugs._shared.probing.models import Pair
from hfpatch.bugs.accelerate._probe_checkpoints import saved

EXPECTED = {"whole_file_to_gpu": False}


def probe() -> object:
    if not hasattr(modeling, "load_state_dict"):
        return EXPECTED
    file, real = saved(Pair(), "model.safetensors"), modeling.safe_open
    with mock.patch.object(modeling, "safe_load_file", return_value={}) as load_file:  # noqa: SIM117
        with mock.patch.object(modeling, "safe_open", lambda path, framework, device=None: real(path, framework)):
            modeling.load_state_dict(file, {"first": "cuda:0", "second": "disk"})
    return {"whole_file_to_gpu": any(each.kwargs.get("device") == "cuda:0" for each in load_file.call_args_list)}
