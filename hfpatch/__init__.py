"""Long-term support for pinned accelerate and transformers releases: importing it is enough."""

# This file and the watcher run at every interpreter start of an auto-activated environment.
# They import nothing that Python has not loaded already, not even typing or __future__.
from hfpatch import _watcher

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from hfpatch.runtime.status import Status
del TYPE_CHECKING

__version__ = "0.2.0"
__all__ = ["activate", "deactivate", "status", "use"]


def status() -> "Status":
    """One record per patch: its id, kind, state, the reason for that state and how often it fired."""
    from hfpatch.runtime.registry import registry

    return registry.status()


def activate(
    enable: "str | Iterable[str]" = (), disable: "str | Iterable[str]" = (), strict: bool = False, written_for: str = ""
) -> None:
    """Apply the patches that this stack needs, now and as their modules are imported.

    `enable` and `disable` take patch ids or kinds. They add to HFPATCH_ENABLE and HFPATCH_DISABLE
    and replace those of an earlier call. An unknown name raises ValueError and changes nothing.
    With `strict`, a patch that is needed and cannot be applied raises RuntimeError.
    `written_for` takes pins or a date, in place of HFPATCH_WRITTEN_FOR, and brings back what was removed since.
    """
    from hfpatch.runtime.registry import registry

    registry.activate(enable, disable, strict, written_for)


def deactivate() -> None:
    """Put the original objects back, and patch nothing more until `activate()`."""
    from hfpatch.runtime.registry import registry

    registry.deactivate()


def use(*what: object) -> None:
    """Run this process and its children on other releases, and leave the environment as it is.

    It takes pins, a date, a project's folder, a file of requirements or a model's folder. It raises RuntimeError if
    the releases cannot be had, or if one of those packages is imported already.
    """
    from hfpatch.releases import using

    using.use(what)


def _tell_runtime(event: str, *arguments: str) -> None:
    """Whatever goes wrong in hfpatch, the user's import goes on."""
    if event == "job_has_died":
        import sys

        from hfpatch.runtime import last_line

        last_line.explain(sys.last_value, getattr(sys, "last_traceback", None))  # type: ignore[arg-type]
        return
    try:
        from hfpatch.runtime.registry import registry

        getattr(registry, event)(*arguments)
    except Exception as error:
        from hfpatch.runtime import notices

        if isinstance(error, notices.StrictError) or _watcher.flag("HFPATCH_STRICT", False):
            raise
        notices.alarm(f"cannot patch this process: {type(error).__name__}: {error}")


if _watcher.flag("_HFPATCH_RELEASES", False):
    from hfpatch.releases import entering as _entering

    _entering.inherit()
    if _entering.folder:
        from hfpatch.releases import children as _children

        _children.follow()
_watcher.start_once(_tell_runtime)
