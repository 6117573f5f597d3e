"""Measures which patches a run goes through. The one module that knows how hfpatch is built inside."""

import copy


def trace():
    """Returns the layers whose own fix runs from now on. A wrapper builds its chain of them at its first call."""
    from hfpatch.patching.sites import Site

    ran, chain = set(), Site._chain

    def noting(layer):
        def fix(call):
            ran.add(layer)
            return layer.fix(call)

        noted = copy.copy(layer)
        noted.fix = fix
        return noted

    Site._chain = lambda site, layers: chain(site, list(map(noting, layers)))
    for site in (wrap.site for wraps in _wraps().values() for wrap in wraps):
        site.enter = site._first_call
    return ran


def reached(ran):
    """The ids that own one of them. A patch that only adds names has run all of its code once it is applied."""
    return [patch_id for patch_id, wraps in _wraps().items() if not wraps or any(each.layer in ran for each in wraps)]


def _wraps():
    from hfpatch.patching.changes import Wrap
    from hfpatch.runtime.registry import registry

    installed = {patch_id: each.changes for patch_id, each in registry._installations.items() if each.changes}
    return {patch_id: [each for each in changes if isinstance(each, Wrap)] for patch_id, changes in installed.items()}
