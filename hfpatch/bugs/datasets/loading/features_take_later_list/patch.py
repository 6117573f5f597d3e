"""datasets 4 calls a list `List`, whether it is a Sequence here or, for dicts, a plain Python list."""

from typing import Any

from hfpatch.patching.handle import Call, Patch


def apply(patch: Patch) -> None:
    @patch.wrap("datasets.features.features:generate_from_dict")
    def generate_from_dict(call: Call) -> Any:
        entry = call.obj
        if not isinstance(entry, dict) or entry.get("_type") != "List" or _is_known():
            return call.proceed()
        patch.fired()
        if not isinstance(entry["feature"].get("_type"), str):  # a Sequence of dicts would be a dict of lists
            return call.proceed(obj=[entry["feature"]])
        return call.proceed(obj={**entry, "_type": "Sequence"})


def _is_known() -> bool:
    """Scripts register a type of that name themselves."""
    from datasets.features import features

    return "List" in getattr(features, "_FEATURE_TYPES", ())
