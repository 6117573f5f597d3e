"""Each pickle of a sharded checkpoint in turn is one that makes a folder. Returns those with which that worked."""

import contextlib
import os
import pickle
from pathlib import Path

import torch

from tests.sharded import backends, loop_job, trainer_job


class Marker:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.makedirs, (self.path, 0o777, True)


def runs_code(files, load, marker):
    """All ranks fail alike, so none waits for another."""
    torch.distributed.barrier()
    kept = {file: file.read_bytes() for file in files}
    torch.distributed.barrier()
    for file in files * (torch.distributed.get_rank() == 0):
        file.write_bytes(pickle.dumps(marker)) if file.name == ".metadata" else torch.save(marker, file)
    torch.distributed.barrier()
    with contextlib.suppress(BaseException):  # torch's CheckpointException is no Exception
        load()
    torch.distributed.barrier()
    for file in files * (torch.distributed.get_rank() == 0):
        file.write_bytes(kept[file])
    return os.path.exists(marker.path)


def run(backend):
    backends.start(backend)
    if backend == "fsdp":
        os.environ["FSDP_STATE_DICT_TYPE"] = "SHARDED_STATE_DICT"
    trainer_job.train(backend, None)
    trainer_job.train(backend, "out/checkpoint-3")
    pattern = "**/.metadata" if backend == "fsdp" else "**/*model_states.pt"
    by_trainer = runs_code(
        [*Path("out").glob(pattern)], lambda: trainer_job.train(backend, "out/checkpoint-3"), Marker("first")
    )
    accelerator = loop_job.accelerator_for(backend)
    loop_job.train(accelerator, backend, resume=False)
    accelerator.load_state("state")
    return {
        "ran": [
            by_trainer,
            runs_code([*Path("state").glob(pattern)], lambda: accelerator.load_state("state"), Marker("second")),
        ]
    }
