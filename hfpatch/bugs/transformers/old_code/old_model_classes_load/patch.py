"""transformers 5 expects post_init(), a mapping of tied weights, and a constructor that computes nothing."""

from __future__ import annotations

from contextvars import ContextVar
from typing import Any

import torch
from transformers import initialization
from transformers.modeling_utils import PreTrainedModel

from hfpatch.bugs._shared.from_pretrained import LOAD_WEIGHTS, Weights
from hfpatch.bugs.transformers.old_code._classes import is_foreign, takes
from hfpatch.bugs.transformers.old_code._loading import keep_constructor_values
from hfpatch.bugs.transformers.old_code._mean_loss import scales_its_loss
from hfpatch.bugs.transformers.old_code.old_model_classes_load.ties import (
    head_tie,
    note_as_loaded,
    shared_weights,
    tie_as_the_checkpoint_did,
)
from hfpatch.patching.context import holding
from hfpatch.patching.handle import Call, Patch
from hfpatch.patching.stages import Nesting

_WITHOUT_POST_INIT = "_lacked_post_init"
_in_override: ContextVar[bool] = ContextVar("hfpatch_in_own_tie_weights", default=False)


def apply(patch: Patch) -> None:
    patch.only_if(hasattr(PreTrainedModel, "get_expanded_tied_weights_keys"), "models are loaded as they were")

    def is_old(model: Any) -> bool:
        """By the user's word, or by something that transformers would stumble over."""
        cls = type(model)
        is_named = is_foreign(cls) and patch.written_before("transformers", "5.0.0")
        return is_named or _WITHOUT_POST_INIT in vars(model) or _has_old_method(cls)

    def may_be_old(model: Any) -> bool:
        """A class that only lists its ties can be built and trained, untied, without hfpatch."""
        return is_old(model) or _lists_ties(type(model))

    def ties_head(model: Any) -> bool:
        return getattr(model.config, "tie_word_embeddings", is_old(model))

    def own_tie_weights(call: Call) -> Any:
        model, missing = call.instance, call.get("missing_keys")
        if _in_override.get() or not is_old(model):
            return call.proceed()
        patch.fired()
        if hasattr(model, "all_tied_weights_keys"):  # the models inside used to tie themselves
            PreTrainedModel.tie_weights(model, missing_keys=missing, recompute_mapping=False)
        with holding(_in_override, True):
            takes_them = not _has_old_method(type(model))
            result = (call if takes_them else call.without("missing_keys", "recompute_mapping")).proceed()
        note_as_loaded(model, missing)
        return result

    override, early_property = patch.wrap_later(own_tie_weights, lenient=True), patch.wrap_later(_supports_sdpa)

    @patch.wrap("transformers.modeling_utils:PreTrainedModel.__init__")
    def init(call: Call) -> Any:
        cls = type(call.self)
        if is_foreign(cls.tie_weights) and is_old(call.self):
            override.put_on(cls, "tie_weights")
        if isinstance(getattr(cls, "_supports_sdpa", None), property) and is_old(call.self):
            early_property.put_on(cls, "_supports_sdpa")
        return call.proceed()

    @patch.wrap("transformers.modeling_utils:PreTrainedModel.get_expanded_tied_weights_keys")
    def tied_keys(call: Call) -> Any:
        model = call.self
        declared = type(model)._tied_weights_keys
        is_listed = isinstance(model._tied_weights_keys, (list, tuple))  # some constructors set it
        is_inferred = vars(model).get("_ties_were_inferred")
        if call.all_submodels or not (is_listed or is_inferred or (model._tied_weights_keys is None and is_old(model))):
            return call.proceed()
        ties = shared_weights(model)
        if (ties_head(model) or is_inferred == "with the head") and not is_foreign(type(model).tie_weights):
            ties.update(head_tie(model))
        model._tied_weights_keys, model._ties_were_inferred = ties, is_inferred or True
        if ties or declared:
            patch.fired()
        return dict(ties)

    @patch.wrap("transformers.modeling_utils:PreTrainedModel.tie_weights")
    def tie_weights(call: Call) -> Any:
        model, missing = call.self, call.missing_keys
        if not may_be_old(model):
            return call.proceed()
        if missing is not None:
            tie_as_the_checkpoint_did(model, missing)
        result = call.proceed()
        if _in_override.get() and ties_head(model):  # that is what an override asks of super()
            for name, source in head_tie(model).items():
                model.get_submodule(name.rpartition(".")[0]).weight = model.get_parameter(source)
        for module in model.modules() if is_old(model) else ():
            if is_foreign(getattr(module, "_tie_weights", torch.nn.Module)):
                module._tie_weights()
                note_as_loaded(model, missing)
        return result

    def finish(model: Any) -> bool:
        """Returns whether the constructor had left that undone."""
        if hasattr(model, "all_tied_weights_keys"):
            return False
        patch.fired()
        vars(model)[_WITHOUT_POST_INIT] = True
        PreTrainedModel.post_init(model)
        return True

    @patch.wrap("transformers.modeling_utils:PreTrainedModel.init_weights")
    def init_weights(call: Call) -> Any:
        result = None if finish(call.self) else call.proceed()
        _deny_loss_kwargs(call.self)
        return result

    keep_constructor_values(patch, may_be_old)

    @patch.wrap("transformers.quantizers.base:HfQuantizer.preprocess_model")
    @patch.wrap(LOAD_WEIGHTS, stage=Weights.OLD_CLASS)
    @patch.wrap("transformers.integrations.accelerate:_get_device_map")
    def before_loading(call: Call) -> Any:
        model = call.model
        if isinstance(model, PreTrainedModel) and not hasattr(model, "all_tied_weights_keys"):
            with initialization.no_init_weights():
                finish(model)
            _deny_loss_kwargs(model)
        return call.proceed()

    @patch.wrap("transformers.modeling_utils:PreTrainedModel.save_pretrained", stage=Nesting.OUTER)
    def save_pretrained(call: Call) -> Any:
        for module in call.instance.modules():
            if isinstance(module, PreTrainedModel) and isinstance(module._tied_weights_keys, (list, tuple)):
                module.get_expanded_tied_weights_keys()  # post_init() has never run
        return call.proceed()


def _has_old_method(cls: Any) -> bool:
    return is_foreign(cls.tie_weights) and not takes(cls.tie_weights, "missing_keys")


def _lists_ties(cls: Any) -> bool:
    return isinstance(cls._tied_weights_keys, (list, tuple)) and bool(cls._tied_weights_keys)


def _deny_loss_kwargs(model: Any) -> None:
    """Or Trainer would take the `**kwargs` of a class that has just proved old as a promise to scale the loss."""
    cls = type(model)
    has_failed = _WITHOUT_POST_INIT in vars(model) or _has_old_method(cls)
    if has_failed and not hasattr(model, "accepts_loss_kwargs") and not scales_its_loss(cls):
        model.accepts_loss_kwargs = False


def _supports_sdpa(call: Call) -> Any:
    """It asks a layer, and the base constructor now reads it before there is one. It used to be read from the class."""
    return call.proceed() if hasattr(call.instance, "loss_type") else True
