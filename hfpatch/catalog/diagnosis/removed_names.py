"""Recognises an error about a removed name or a missing module, and says which releases lack it."""

from __future__ import annotations

import re
from typing import Iterator

from packaging.version import Version

from hfpatch.catalog import modules, removed
from hfpatch.catalog.entries import OLD_API
from hfpatch.catalog.problems import CAUSE, Problem
from hfpatch.catalog.removed import Removal
from hfpatch.catalog.versions import Range

_MODULE = rf"(?P<module>(?:{'|'.join(removed.LIBRARIES)})(?:\.\w+)*)"
_NAME = re.compile(rf"cannot\s+import\s+name\s+'(?P<name>\w+)'\s+from\s+'{_MODULE}'")
_GLOBAL = re.compile(rf"module\s+'?{_MODULE}'?\s+has\s+no\s+attribute\s+'?(?P<name>\w+)")
_WHOLE_MODULE = re.compile(rf"No\s+module\s+named\s+'{_MODULE}'")
# An enumeration says no more than the member's name.
_MEMBER = re.compile(r"AttributeError: (?:(?:type object )?'?(\w+)'?(?: object)?\s+has\s+no\s+attribute\s+'?)?(\w+)")
_ARGUMENT = re.compile(r"\b(\w+)\.__init__\(\)\s+got\s+an\s+unexpected\s+keyword\s+argument\s+'(\w+)'")
_FLAGS = re.compile(r"not\s+used\s+by\s+the\s+HfArgumentParser")
# Each old keyword that has only got another name, with the library and the first release that takes the new one.
RENAMED = {
    "tokenizer": ("processing_class", {"transformers": "4.46.0", "trl": "0.12.0"}),
    "evaluation_strategy": ("eval_strategy", {"transformers": "4.41.0"}),
    "max_seq_length": ("max_length", {"trl": "0.16.0"}),
    "torch_dtype": ("dtype", {"transformers": "4.56.0"}),
    "use_auth_token": ("token", {"transformers": "4.32.0"}),
}


def causes_of(message: str) -> Iterator[Problem]:
    """One for each range of releases that lacks the name."""
    for text, label, found in _candidates(message):
        yield from (_cause(each, text, label or each.label) for each in {it.span: it for it in found}.values())
    if match := _NAME.search(message) or _GLOBAL.search(message) or _WHOLE_MODULE.search(message):
        module = match["module"] if match.re is _WHOLE_MODULE else f"{match['module']}.{match['name']}"
        for span in () if is_shadowed(message) else modules.releases_without(module):
            if span.first:
                yield _cause(removed.of_module(module, span), match[0], module)
            elif span.fixed and match.re is _WHOLE_MODULE:  # a name may be older than the module that is called so
                yield _came_later(module, span, span.fixed, match[0])


def is_shadowed(message: str) -> bool:
    """A file has the name of a whole package."""
    return bool(re.search(r"; '\w+' is not a package", message))


def _came_later(module: str, span: Range, first: Version, text: str) -> Problem:
    library = module.partition(".")[0].replace("_", "-")
    cause = Problem(
        "code-needs-other-release", "", CAUSE, "", ({library: span},), pin=modules.nearest_pin(library, first)
    )
    cause.row = {
        "summary": f"{library} has {module} only from {first} on.",
        "errors": [" ".join(text.split())],
        "remedy": "To keep your release, take an older one of the package or the model whose code imports it.",
    }
    return cause


def _candidates(message: str) -> Iterator[tuple[str, str, list[Removal]]]:
    if match := _NAME.search(message) or _GLOBAL.search(message):
        module, name = match["module"], match["name"]
        yield match[0], "", [each for each in removed.removals(module) if each.name == name]
    elif match := _MEMBER.search(message):
        cls, name = match[1] or "", match[2]
        members = (each for each in removed.mentioning(f".{name}") if each.name.endswith(f".{name}"))
        yield match[0], "", [it for it in members if it.is_telling or cls.endswith(it.name.partition(".")[0])]
    elif match := _ARGUMENT.search(message):
        given = f"{match[1]}({match[2]}=)"
        of_a_base = [each for each in removed.mentioning(f"({match[2]}=)") if given.endswith(each.name)]
        yield match[0], "", [each for each in of_a_base if each.name == given] or of_a_base
    elif match := _FLAGS.search(message):
        for flag in re.findall(r"'(?:--)?([a-z]\w+)", message[match.end() :]):
            fields = [f"{cls}({flag}=)" for cls in ("SFTConfig", "DPOConfig")]  # a patch has the base's
            yield match[0], f"--{flag}", [each for each in removed.mentioning(f"({flag}=)") if each.name in fields][:1]


def _cause(removal: Removal, text: str, label: str) -> Problem:
    library, span = removal.library, removal.span
    affects = ({library: span},)
    if not removal.comes_back:
        cause = Problem("code-uses-removed-name", "", CAUSE, "", affects, pin=f"{library}<{span.first}")
    else:
        cause = Problem(removal.patch, "", "crash" if removal.is_argument else OLD_API, "", affects)
    back = "" if not span.fixed else f" {span.fixed} has it again."
    summary = f"{library} {span.first} has removed {label}.{back}"
    new, since = RENAMED.get(removal.name.partition("(")[2].rstrip("=)"), ("", {}))
    summary += f" It has been renamed to {new}." * (library in since)
    cause.row = {"summary": summary, "errors": [" ".join(text.split())]}
    if removal.comes_back:
        cause.row["remedy"] = "That brings it back."
    elif library in since:
        cause.row["remedy"] = f"Or pass {new}= in its place."
    return cause
