"""`hfpatch run` puts this folder on PYTHONPATH. Any Python may find it there, so it keeps to old syntax."""

import os
import sys

_TOLD = "_HFPATCH_UNPATCHED"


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


def _activate():  # type: () -> None
    try:
        import hfpatch  # noqa: F401
    except (ImportError, SyntaxError) as error:
        wanted = os.environ.get("HFPATCH", "").strip().lower() not in ("0", "false", "no", "off")
        if wanted and os.environ.get(_TOLD) != sys.prefix:
            os.environ[_TOLD] = sys.prefix  # its own children need not say it again
            sys.stderr.write("hfpatch: " + sys.executable + " runs unpatched: " + str(error) + "\n")


try:
    _run_the_shadowed_one()  # first, as it may be what puts hfpatch on the path
finally:
    _activate()
