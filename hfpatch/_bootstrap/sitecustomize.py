"""`hfpatch run` puts this folder on PYTHONPATH. Any Python may find it there, so it keeps to old syntax."""

import os
import sys

_TOLD = "_HFPATCH_UNPATCHED"
_RELEASES = "_HFPATCH_RELEASES"


def _run_the_shadowed_one():  # type: () -> None
    here = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [entry for entry in sys.path if os.path.abspath(entry) != here]
    this = sys.modules.pop("sitecustomize")
    try:
        import sitecustomize  # noqa: F401
    except ImportError as error:
        if getattr(error, "name", "sitecustomize") != "sitecustomize":
            raise
    finally:
        sys.modules.setdefault("sitecustomize", this)


def _find_the_releases():  # type: () -> None
    """Some launchers take only PYTHONPATH to another machine."""
    for mark in [entry for entry in sys.path if os.path.basename(entry) == "hfpatch-releases"]:
        sys.path.remove(mark)
        os.environ.setdefault(_RELEASES, os.path.dirname(mark))


def _activate():  # type: () -> None
    _find_the_releases()
    try:
        import hfpatch  # noqa: F401
    except (ImportError, SyntaxError) as error:
        uses = _RELEASES in os.environ
        if uses and os.environ.get("_HFPATCH_COMMAND") == str(os.getpid()):
            sys.stderr.write("hfpatch: --use needs hfpatch in the environment of " + sys.executable + "\n")
            sys.stderr.flush()
            os._exit(2)  # after an exception here, Python would go on
        wanted = uses or os.environ.get("HFPATCH", "").strip().lower() not in ("0", "false", "no", "off")
        if wanted and os.environ.get(_TOLD) != sys.prefix:
            os.environ[_TOLD] = sys.prefix  # its own children need not say it again
            how = " runs unpatched, and on its own releases: " if uses else " runs unpatched: "
            sys.stderr.write("hfpatch: " + sys.executable + how + str(error) + "\n")


try:
    _run_the_shadowed_one()  # first, as it may be what puts hfpatch on the path
finally:
    _activate()
