"""Measures which patches a run goes through. The one module that knows how hfpatch is built inside."""


def trace():
    """Returns the wrappers that are called from now on. Each sets itself up at its first call."""
    from hfpatch.patching.sites import Site

    called, set_up = set(), Site._set_up

    def note_and_set_up(site):
        called.add(site)
        return set_up(site)

    Site._set_up = note_and_set_up
    for site in (wrap.site for wraps in _wraps().values() for wrap in wraps):
        site.enter = site._first_call
    return called


def reached(called):
    """The ids that wrap one of them. For one that only adds names, that it was applied."""
    return [patch_id for patch_id, wraps in _wraps().items() if not wraps or any(each.site in called for each in wraps)]


def _wraps():
    from hfpatch.patching.changes import Wrap
    from hfpatch.runtime.registry import registry

    installed = {patch_id: each.changes for patch_id, each in registry._installations.items() if each.changes}
    return {patch_id: [each for each in changes if isinstance(each, Wrap)] for patch_id, changes in installed.items()}
