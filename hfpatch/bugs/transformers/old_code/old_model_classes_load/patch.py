"""transformers 5 expects post_init(), a mapping of tied weights, and a constructor that computes nothing."""

from __future__ import annotations

from typing import Any

import torch
from transformers import initialization
from transformers.modeling_utils import PreTrainedModel

from hfpatch.bugs.transformers.old_code._classes import is_foreign, takes
from hfpatch.bugs.transformers.old_code._loading import keep_constructor_values, lost_tensors
from hfpatch.bugs.transformers.old_code.old_model_classes_load.ties import tied_weights
from hfpatch.patching.handle import Call, Patch

_WITHOUT_POST_INIT = "_lacked_post_init"


def apply(patch: Patch) -> None:
    patch.only_if(hasattr(PreTrainedModel, "get_expanded_tied_weights_keys"), "models are loaded as they were")

    def has_old_method(cls: Any) -> bool:
        return is_foreign(cls.tie_weights) and not takes(cls.tie_weights, "missing_keys")

    def is_old_class(cls: Any) -> bool:
        """By the user's word, or by something that transformers would stumble over."""
        if not is_foreign(cls):
            return False
        has_list = isinstance(cls._tied_weights_keys, (list, tuple)) and bool(cls._tied_weights_keys)
        return has_old_method(cls) or has_list or patch.written_before("transformers", "5.0.0")

    def is_old(model: Any) -> bool:
        return _WITHOUT_POST_INIT in vars(model) or is_old_class(type(model))

    def tie_weights(call: Call) -> Any:
        patch.fired()
        result, missing = call.without("missing_keys", "recompute_mapping").proceed(), call.get("missing_keys")
        if missing:
            weights = dict(call.arguments[0].named_parameters(remove_duplicate=False))
            loaded = {id(weight) for name, weight in weights.items() if name not in missing}
            missing -= {name for name, weight in weights.items() if id(weight) in loaded}
        return result

    override = patch.wrap_later(tie_weights, lenient=True)

    @patch.wrap("transformers.modeling_utils:PreTrainedModel.__init__")
    def init(call: Call) -> Any:
        cls = type(call.self)
        if has_old_method(cls):
            override.put_on(cls, "tie_weights")
        return call.proceed()

    @patch.wrap("transformers.modeling_utils:PreTrainedModel.get_expanded_tied_weights_keys")
    def tied_keys(call: Call) -> Any:
        model = call.self
        declared = type(model)._tied_weights_keys
        if call.all_submodels or isinstance(declared, dict) or not is_old(model):
            return call.proceed()
        if isinstance(vars(model).get("_tied_weights_keys"), dict) and not vars(model).get("_ties_were_inferred"):
            return call.proceed()
        ties = model._tied_weights_keys = tied_weights(model)
        model._ties_were_inferred = True
        if ties or declared:
            patch.fired()
        return dict(ties)

    @patch.wrap("transformers.modeling_utils:PreTrainedModel.tie_weights")
    def tie_loaded(call: Call) -> Any:
        """An old pytorch_model.bin holds both weights, and early versions of 5 then leave them apart."""
        model, missing = call.self, call.missing_keys
        for name, source in model.all_tied_weights_keys.items() if missing is not None and is_old(model) else ():
            pair = [model.get_parameter_or_buffer(each) for each in (name, source)]
            if (
                source not in missing
                and pair[0].device == pair[1].device
                and not pair[0].is_meta
                and torch.equal(*pair)
            ):
                missing.add(name)
        return call.proceed()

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
        return None if finish(call.self) else call.proceed()

    @patch.wrap("transformers.quantizers.base:HfQuantizer.preprocess_model")
    @patch.wrap("transformers.modeling_utils:PreTrainedModel._load_pretrained_model")
    @patch.wrap("transformers.integrations.accelerate:_get_device_map")
    def before_loading(call: Call) -> Any:
        model = call.model
        if isinstance(model, PreTrainedModel) and not hasattr(model, "all_tied_weights_keys"):
            with initialization.no_init_weights():
                finish(model)
        if _WITHOUT_POST_INIT in vars(model) and (lost := lost_tensors(model)):
            raise RuntimeError(
                f"hfpatch: {type(model).__name__} computes {lost[0]} in its constructor, and transformers 5 discards "
                "that. To load it as before, set HFPATCH_WRITTEN_FOR=transformers==4.57"
            )
        return call.proceed()

    @patch.wrap("transformers.modeling_utils:PreTrainedModel.save_pretrained")
    def save_pretrained(call: Call) -> Any:
        model = call.arguments[0]
        if isinstance(model._tied_weights_keys, (list, tuple)) and is_old(model):  # post_init() has never run
            model.get_expanded_tied_weights_keys()
        return call.proceed()

    keep_constructor_values(patch, is_old_class, is_old)
