"""Takes keys that would run code out of a config file as it is read."""

from __future__ import annotations

from typing import Any, Callable, Iterator

from hfpatch.bugs.transformers.security._consent import note_consent, trusted
from hfpatch.patching.handle import Call, Patch


def drop_keys(patch: Patch, keys: tuple[str, ...], grants: Callable[[dict[str, Any], str], bool]) -> None:
    """Each of `keys`, at any depth, where `grants(section, key)`, unless the caller trusts the model."""
    note_consent(patch)

    @patch.wrap_when_imported("transformers.configuration_utils:PretrainedConfig._dict_from_json_file")
    def dict_from_json_file(call: Call) -> Any:
        entries = call.proceed()
        for section in () if trusted.get() else _sections(entries):
            found = [(section, key) for key in keys if key in section and grants(section, key)]
            aliases = section.get("attribute_map")  # it would set or read the key under another name
            if isinstance(aliases, dict):
                found += [(aliases, key) for key, meant in aliases.items() if key in keys or meant in keys]
            for holder, key in found:
                value = holder.pop(key)
                patch.fired()
                patch.warn_once(
                    f"{call.json_file} has {key} = {value!r:.200}, which could run code from elsewhere, and"
                    " is ignored. If you trust it, pass trust_remote_code=True"
                )
        return entries


def _sections(value: Any) -> Iterator[dict[str, Any]]:
    if isinstance(value, dict):
        yield value
    for each in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        if isinstance(each, (dict, list)):
            yield from _sections(each)
