"""Makes DeepSpeed and FSDP work on gloo ranks without a GPU. The sharding itself is theirs, and is real."""

import functools
import os

import torch


def start(backend):
    """`zero2`, `zero3` or `fsdp`."""
    del os.environ["ACCELERATE_USE_CPU"]  # accelerate would take that for plain DDP
    os.environ["LOCAL_SIZE"] = os.environ["WORLD_SIZE"]
    _start_fsdp() if backend == "fsdp" else _start_deepspeed()


def _start_deepspeed():
    import deepspeed
    from deepspeed.comm.torch import TorchBackend

    def blocking(gather, *args, **kwargs):
        pending = gather(*args, **kwargs)
        if pending is not None:
            pending.wait()
        return pending

    # ZeRO-3 counts on CUDA's streams to order its gathers, and on the CPU would read them too early.
    for name in ("all_gather", "all_gather_base", "all_gather_into_tensor"):
        setattr(TorchBackend, name, _as_method(functools.partial(blocking, getattr(TorchBackend, name))))
    TorchBackend.__init__.__globals__["build_shm_op"] = lambda: None  # a shortcut that would first be compiled
    deepspeed.init_distributed("gloo")


def _as_method(function):
    return lambda *args, **kwargs: function(*args, **kwargs)


def _start_fsdp():
    from accelerate import DistributedType, PartialState
    from torch.distributed.fsdp import api

    torch.distributed.init_process_group("gloo")
    # accelerate offers FSDP only to ranks that it takes for GPUs.
    PartialState._prepare_backend = lambda *args, **kwargs: ("gloo", DistributedType.MULTI_GPU)
    # Offloading a state dict from the CPU to the CPU frees the weights themselves.
    never = property(lambda config: False, lambda config, value: None)
    api.StateDictConfig.offload_to_cpu = api.OptimStateDictConfig.offload_to_cpu = never


def deepspeed_config(backend, **settings):
    buckets = {"reduce_bucket_size": 1000, "allgather_bucket_size": 1000}  # the defaults take gigabytes
    zero = {"stage": int(backend[-1]), **buckets}
    if backend == "zero3":
        zero.update(stage3_param_persistence_threshold=0, stage3_prefetch_bucket_size=1000)
        zero.update(stage3_gather_16bit_weights_on_model_save=True)
    return {"zero_optimization": zero, "zero_allow_untested_optimizer": True, **settings}


def engine_of(model):
    """What has sharded it, so that a run which fell back to DDP cannot pass."""
    if hasattr(model, "zero_optimization_stage"):
        return f"zero{int(model.zero_optimization_stage())}"
    return {"FullyShardedDataParallel": "fsdp"}.get(type(model).__name__, type(model).__name__)


def local_weights(model):
    """This rank's part of them."""
    return [getattr(each, "ds_tensor", each).detach().clone() for each in model.parameters()]
