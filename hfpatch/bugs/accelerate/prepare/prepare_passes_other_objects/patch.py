"""prepare() sets a mark on everything it returns, which None, a number, a list or a dict cannot take."""

from typing import Any

from accelerate.scheduler import AcceleratedScheduler
from torch import nn, optim
from torch.utils.data import DataLoader

from hfpatch.bugs.accelerate._prepare import PREPARE, Prepare
from hfpatch.patching.handle import Call, Patch

_SCHEDULER: Any = getattr(optim.lr_scheduler, "LRScheduler", optim.lr_scheduler._LRScheduler)
_PREPARABLE = (nn.Module, optim.Optimizer, DataLoader, _SCHEDULER, AcceleratedScheduler)


class _Box:
    """Takes the mark in the object's place."""

    def __init__(self, content: Any) -> None:
        self.content = content


def apply(patch: Patch) -> None:
    @patch.wrap(PREPARE, stage=Prepare.OTHER_OBJECTS)
    def prepare(call: Call) -> Any:
        own_kinds = call.self.distributed_type in ("DEEPSPEED", "MEGATRON_LM")  # these prepare stand-ins of theirs too
        other = [not (hasattr(each, "__dict__") if own_kinds else isinstance(each, _PREPARABLE)) for each in call.args]
        if not any(other):
            return call.proceed()
        patch.fired()
        result = call.proceed(args=[_Box(each) if boxed else each for each, boxed in zip(call.args, other)])
        if isinstance(result, _Box):
            return result.content
        return tuple(each.content if isinstance(each, _Box) else each for each in result)
