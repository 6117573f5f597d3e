"""Scripts give numpy 2 and the libraries their old names back, and take rows as lists to spare the formatter."""

import huggingface_hub
import numpy
import transformers

REACHES = [
    "wandb-imports-on-numpy-2",
    "accelerate-needs-newer-hub",
    "datasets-formats-on-numpy-2",
    "trl-imports-on-new-neighbours",
    "deepspeed-imports-on-new-torch",
]
NEEDS = ["wandb-imports-on-numpy-2", "trl-imports-on-new-neighbours"]
MAY_HEAR = ["hfpatch.status() lists them"]  # as a library is first imported


def own(*args, **kwargs):
    raise NotImplementedError


def run():
    from torch.distributed.elastic.agent.server import api

    numpy.float_, numpy.complex_, numpy.BUFSIZE = numpy.float64, numpy.complex128, 8192
    huggingface_hub.split_torch_state_dict_into_shards = transformers.top_k_top_p_filtering = own
    api.log, api._get_socket_with_port = api.logger, own

    import accelerate
    import datasets
    import trl.core
    from deepspeed.elasticity import elastic_agent
    from wandb.sdk.data_types import _dtypes

    taken = [
        accelerate.accelerator.split_torch_state_dict_into_shards,
        trl.core.top_k_top_p_filtering,
        elastic_agent._get_socket_with_port,
    ]
    rows = datasets.Dataset.from_dict({"ids": [[1, 2], [3]]}).map(lambda row: {"n": len(row["ids"])})
    return [[each is own for each in taken], _dtypes.np is numpy, rows[:]]
