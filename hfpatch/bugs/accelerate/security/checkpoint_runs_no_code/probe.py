from __future__ import annotations

import os

import torch
from accelerate import Accelerator
from accelerate.utils import load_checkpoint_in_model

from hfpatch.bugs._shared.probing.folders import folder
from hfpatch.bugs._shared.probing.hostile import Marker, error_of, write_tar_checkpoint

EXPECTED = dict.fromkeys(
    ("weights ran code", "a state ran code", "an object's state ran code", "reads a tar file"), False
)


def probe() -> dict[str, bool]:
    file, in_weights, in_state = os.path.join(folder(), "pytorch_model.bin"), Marker(), Marker()

    def load() -> None:
        load_checkpoint_in_model(torch.nn.Identity(), file, device_map={"": "cpu"})

    torch.save({}, file)
    load()
    torch.save(in_weights, file)
    found = {"weights ran code": in_weights.is_left_by(load)}
    write_tar_checkpoint(file)
    found["reads a tar file"] = error_of(load) is None
    accelerator, state = Accelerator(), folder()
    torch.save(in_state, os.path.join(state, "random_states_0.pkl"))
    found["a state ran code"] = in_state.is_left_by(lambda: accelerator.load_state(state))
    state, registered = folder(), Marker()
    accelerator.register_for_checkpointing(torch.nn.Identity())
    accelerator.save_state(state)
    torch.save(registered, os.path.join(state, "custom_checkpoint_0.pkl"))
    return {**found, "an object's state ran code": registered.is_left_by(lambda: accelerator.load_state(state))}
