"""Gives rope_scaling a form that the installed config class accepts."""

from __future__ import annotations

from typing import Any

import transformers

from hfpatch.bugs.transformers._version import RELEASE
from hfpatch.bugs.transformers.later_files._configs import Entries, is_section, is_the_librarys
from hfpatch.bugs.transformers.later_files._rope import HELD_BACK, type_of

# While they have _rope_scaling_validation(), these take a type and a factor and nothing else.
_TWO_FIELDS = ("llama", "gpt_neox", "falcon", "fuyu", "olmo", "olmo2", "persimmon", "phi", "stablelm", "chameleon")


def class_of(section: Entries) -> Any:
    known, model_type = transformers.CONFIG_MAPPING, section.get("model_type")
    return known[model_type] if isinstance(model_type, str) and model_type in known else None


def acceptable(section: Entries, config_class: Any = None) -> Entries:
    """With those inside it. The very same dict, unless the class or its model would have raised."""
    inner = {name: acceptable(each) for name, each in section.items() if is_section(name, each)}
    changes: Entries = {name: each for name, each in inner.items() if each is not section[name]}
    scaling = section.get("rope_scaling")
    if isinstance(scaling, dict):
        accepted = _accepted(scaling, config_class or class_of(section))
        if accepted != scaling:
            changes["rope_scaling"] = accepted
        if accepted is None and type_of(scaling) != "default":
            changes[HELD_BACK] = scaling
    return {**section, **changes} if changes else section


def _accepted(scaling: Entries, config_class: Any) -> Entries | None:
    kind, factor = type_of(scaling), scaling.get("factor")
    check = getattr(config_class, "_rope_scaling_validation", None)  # a project may have put its own there
    family = check.__module__.split(".")[-2] if check and is_the_librarys(check) else None
    if family in _TWO_FIELDS and ("rope_type" in scaling or len(scaling) > 2):
        is_known = kind in ("linear", "dynamic") and factor is not None and factor > 1
        return {"type": kind, "factor": float(scaling["factor"])} if is_known else None
    if family in ("phi3", "phi4_multimodal") and "rope_type" in scaling and len(scaling) > 3:
        is_known = kind == "longrope" and factor is None and scaling.get("attention_factor") is None
        factors = {key: scaling.get(key) for key in ("short_factor", "long_factor")}
        return {"type": "su" if RELEASE < (4, 44) else kind, **factors} if is_known else None
    if (4, 43) <= RELEASE < (4, 45) and is_the_librarys(config_class) and config_class.model_type == "llama":
        if kind == "longrope" and "attention_factor" not in scaling:  # its check fails without that
            return None
        if RELEASE == (4, 43, 0):  # it looks "type" up, whatever else there is
            return {**scaling, "type": kind}
    return scaling
