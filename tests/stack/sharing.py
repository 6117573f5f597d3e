"""Which stacks a test concerns, and which of them run it when the whole suite is shared out."""

import functools

from packaging.version import Version

from hfpatch.catalog import gate
from hfpatch.catalog.matrix import load_matrix
from hfpatch.catalog.versions import Range
from lab.environments import quick

MATRIX = load_matrix()
_PATCHES = {entry.id: entry for entry in MATRIX.patches}


def has(versions, need):
    """A needed patch, a range such as `accelerate >=0.17.0`, or one of the features here."""
    if need == "trainer":  # one that starts without hfpatch
        stoppers = ("accelerator-takes-loader-options", "accelerator-takes-seedable-sampler")
        return has(versions, "accelerate *") and not any(has(versions, each) for each in stoppers)
    need = {"peft": "peft *", "compile": "torch >=2.0.0"}.get(need, need)
    name, _, span = need.partition(" ")
    if span:
        return bool(versions.get(name)) and Range.parse(span).holds(Version(versions[name]))
    assert name in _PATCHES, f"unknown need {name!r}"
    return gate.affected(_PATCHES[name], versions, MATRIX.oldest, explain=False).state == "waiting"


@functools.lru_cache(maxsize=None)
def _versions(extra):
    return {name: stack.versions for name, stack in (quick.beside_projects() if extra else quick.projects()).items()}


@functools.lru_cache(maxsize=None)
def runners(needs, share):
    """Of the named stacks concerned: the `first`, the `last`, both `ends` or all `named`; else one extra stack."""

    def concerned(extra):
        return [name for name, versions in _versions(extra).items() if all(has(versions, need) for need in needs)]

    named = concerned(extra=False)
    if not named:
        return concerned(extra=True)[:1]
    return {"named": named, "first": named[:1], "last": named[-1:], "ends": [named[0], named[-1]]}[share]
