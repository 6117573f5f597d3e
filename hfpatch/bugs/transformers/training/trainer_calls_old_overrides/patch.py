"""Trainer passes new arguments to methods that subclasses override, and scales their loss in a new way."""

import inspect
from typing import Any

from torch import nn
from transformers.trainer import Trainer

from hfpatch.bugs.transformers._loop import Role, before_train, method_hook
from hfpatch.bugs.transformers._old_scaling import OldScaling
from hfpatch.bugs.transformers._old_signatures import (
    is_about_a_model,
    lacks_argument,
)
from hfpatch.patching.handle import Call, Patch

# How many arguments Trainer used to pass, for the methods whose new one can be left out.
_OLD_COUNTS = {"log": 1, "_get_train_sampler": 0}


def apply(patch: Patch) -> None:
    patch.only_if(hasattr(Trainer, "get_batch_samples"), "Trainer does not count the items of its batches")

    def drop_new_argument(call: Call) -> Any:
        if call.surplus:
            patch.fired()
        return call.without_surplus().proceed()

    def get_batch_samples(call: Call) -> Any:
        if isinstance(call.epoch_iterator, nn.Module) or not isinstance(
            call.num_batches, int
        ):  # the subclass's own use
            return call.proceed()
        patch.fired()
        return Trainer.get_batch_samples(call.self, call.epoch_iterator, call.num_batches, *call.surplus)

    scaling = OldScaling(patch)
    hooks = {
        name: method_hook(patch, name, Role.OLD_SIGNATURE, drop_new_argument, lenient=True) for name in _OLD_COUNTS
    }
    clash = method_hook(patch, "get_batch_samples", Role.OLD_SIGNATURE, get_batch_samples, lenient=True)

    def adapt(trainer: Trainer) -> None:
        scaling.attach(trainer)
        for name, hook in hooks.items():
            if lacks_argument(getattr(trainer, name), _OLD_COUNTS[name]):
                hook.attach(trainer)
        if is_about_a_model(trainer.get_batch_samples):
            clash.attach(trainer)

    before_train(patch, lambda train: adapt(train.self))

    @patch.wrap("transformers.trainer:Trainer.get_train_dataloader")
    @patch.wrap("transformers.trainer:Trainer.evaluation_loop")
    def outside_training(call: Call) -> Any:
        if hasattr(call.self, "accelerator"):  # a subclass may make its loader before Trainer.__init__ has run
            adapt(call.self)
        return call.proceed()

    if "metrics" not in inspect.signature(Trainer._save_checkpoint).parameters:

        @patch.wrap("transformers.trainer:Trainer._save_checkpoint", lenient=True)
        def save_checkpoint(call: Call) -> Any:
            # An override hands up the metrics that it used to get. Trainer now picks the best model elsewhere.
            if len(call.surplus) != 1 and "metrics" not in call:
                return call.proceed()
            patch.fired()
            return call.without("metrics").without_surplus().proceed()
