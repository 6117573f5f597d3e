"""prepare_model() returns at once for a model that has its mark, which a call for evaluation sets too."""

import inspect
from typing import Any

from accelerate import Accelerator

from hfpatch.bugs.accelerate._prepare import PREPARE_MODEL, Prepare
from hfpatch.patching.handle import Call, Patch

_MARK = "_is_accelerate_prepared"
_ONLY_EVALUATED = "for evaluation"  # is true as well, and goes along with copies of the model


def apply(patch: Patch) -> None:
    parameters = inspect.signature(patch.function(PREPARE_MODEL)).parameters
    patch.only_if("evaluation_mode" in parameters, "no model is prepared for evaluation alone")

    @patch.wrap(PREPARE_MODEL, stage=Prepare.ONCE)
    def prepare_model(call: Call) -> Any:
        accelerator, model = call.self, call.model
        mark = getattr(model, _MARK, False)
        if call.evaluation_mode:
            prepared = call.proceed()
            if not mark and accelerator.num_processes > 1 and getattr(prepared, _MARK, False):
                setattr(prepared, _MARK, _ONLY_EVALUATED)
            return prepared
        if mark != _ONLY_EVALUATED or accelerator.num_processes == 1:
            return call.proceed()
        setattr(model, _MARK, False)
        prepared = call.proceed()
        _keep_one_entry(accelerator, model)
        if prepared is not model:
            patch.fired()
        return prepared


def _keep_one_entry(accelerator: Accelerator, model: Any) -> None:
    """save_state() writes a file for each."""
    models = accelerator._models
    earlier = [position for position, each in enumerate(models[:-1]) if each is model]
    if earlier:
        models[earlier[0]] = models.pop()
