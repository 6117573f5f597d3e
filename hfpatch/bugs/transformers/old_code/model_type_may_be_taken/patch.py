"""A project registers its model under a name that transformers has since given to one of its own."""

from typing import Any

from transformers.models.auto import configuration_auto

from hfpatch.bugs.transformers.old_code._classes import is_foreign
from hfpatch.patching.handle import Call, Patch


def apply(patch: Patch) -> None:
    patch.only_if("llava" in configuration_auto.CONFIG_MAPPING_NAMES, "no name in common use has been taken")

    def came_later(model_type: str) -> bool:
        from hfpatch.bugs.transformers._model_types import ADDED

        first = next((release for release, names in ADDED.items() if model_type in names.split()), None)
        return first is not None and patch.written_before("transformers", first)

    @patch.wrap("transformers.models.auto.configuration_auto:_LazyConfigMapping.register")
    def register_config(call: Call) -> Any:
        if call.exist_ok or call.key not in call.self._mapping or not came_later(call.key):
            return call.proceed()
        patch.fired()
        return call.proceed(exist_ok=True)

    @patch.wrap("transformers.models.auto.auto_factory:_LazyAutoMapping.register")
    def register_class(call: Call) -> Any:
        """This one goes by the name of the config's class."""
        taken_by = call.self._reverse_config_mapping.get(getattr(call.key, "__name__", None))
        if call.exist_ok or taken_by is None or not is_foreign(call.key) or not came_later(taken_by):
            return call.proceed()
        patch.fired()
        return call.proceed(exist_ok=True)
