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
    from hfpatch.patching.changes import Wrap
    from hfpatch.runtime.registry import registry

    package = os.path.join(sys.modules["hfpatch"].__path__[0], "")
    own = [code for code in seen.values() if code.co_filename.startswith(package) and code.co_name not in _SET_UP]
    folders = {PurePath(code.co_filename).parent.name.replace("_", "-") for code in own}
    found = []
    for patch_id, installation in registry._installations.items():
        changes = installation.changes
        if not changes or installation.is_deferred:
            continue
        wrapped = [_innermost_code(change.site.replaced) for change in changes if isinstance(change, Wrap)]
        if not wrapped or patch_id in folders or any(id(code) in seen for code in wrapped):
            found.append(patch_id)
    return found


def _innermost_code(attribute):
    function = attribute.fget if isinstance(attribute, property) else getattr(attribute, "__func__", attribute)
    return getattr(inspect.unwrap(function), "__code__", None)
