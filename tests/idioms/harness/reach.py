"""Measures which patches a run goes through. The one module that knows how hfpatch is built inside."""

import inspect
import os
import sys
from pathlib import PurePath

_SET_UP = ("<module>", "apply", "detect")


def trace():
    """Returns the code of each Python function that is called from now on, by its id."""
    seen = {}

    def note(frame, event, argument):
        code = frame.f_code
        seen[id(code)] = code

    sys.settrace(note)
    return seen


def reached(seen):
    """The ids whose own code ran, or a function that they wrap. For one that only adds names, that it was applied."""
    sys.settrace(None)
    from hfpatch._registry import registry

    package = os.path.join(sys.modules["hfpatch"].__path__[0], "")
    own = [code for code in seen.values() if code.co_filename.startswith(package) and code.co_name not in _SET_UP]
    places = {part for code in own for part in PurePath(code.co_filename).with_suffix("").parts}
    found = []
    for name, changes in registry._installed.items():
        patch_id = name.split()[0]  # a detector's name begins with its patch's id
        wrapped = [code for code in (_innermost_code(change.target) for change in changes) if code]
        if not wrapped or patch_id.replace("-", "_") in places or any(id(code) in seen for code in wrapped):
            found.append(patch_id)
    return found


def _innermost_code(target):
    """None for a name that was added."""
    module, _, path = target.partition(":")
    found = sys.modules.get(module)
    for name in path.split("."):
        found = inspect.getattr_static(found, name, None)
    found = found.fget if isinstance(found, property) else found
    found = found.__func__ if isinstance(found, (staticmethod, classmethod)) else found
    if not inspect.isfunction(found) or not hasattr(found, "__wrapped__"):
        return None
    return getattr(inspect.unwrap(found), "__code__", None)
