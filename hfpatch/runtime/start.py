"""Connects the watcher with the registry, which is loaded only once a library is."""

from hfpatch.catalog.index import EARLY, MODULES
from hfpatch.runtime import watcher


class _Guarded:
    """Whatever goes wrong in hfpatch, the user's import goes on."""

    def before_import(self) -> None:
        _tell_registry("before_import")

    def after_import(self, name: str) -> None:
        _tell_registry("after_import", name)

    def catch_up(self) -> None:
        _tell_registry("catch_up")


def _tell_registry(event: str, *arguments: str) -> None:
    try:
        from hfpatch.runtime.registry import registry

        getattr(registry, event)(*arguments)
    except Exception as error:
        from hfpatch.runtime import notices

        if isinstance(error, notices.StrictError) or watcher.flag("HFPATCH_STRICT", False):
            raise
        notices.warn_once(f"cannot patch this process: {type(error).__name__}: {error}")


def start() -> None:
    watcher.awaited.update(EARLY)
    watcher.start_once(MODULES, _Guarded())
