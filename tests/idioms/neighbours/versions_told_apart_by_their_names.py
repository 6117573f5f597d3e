"""Code that runs on several versions asks which names exist, and must get the true answer."""

import contextlib
import importlib.util
import warnings

import huggingface_hub
import pyarrow

REACHES = ["hub-keeps-private-errors", "accelerate-needs-no-pkg-resources"]
NEEDS = ["accelerate-needs-no-pkg-resources", "hub-keeps-private-errors"]
MAY_HEAR = ["hfpatch.status() lists them"]  # as a library is first imported


def run():
    with contextlib.suppress(ImportError), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # this import gets further with hfpatch
        import accelerate  # noqa: F401
    try:
        from huggingface_hub.utils._errors import HfHubHTTPError
    except ImportError:
        from huggingface_hub.errors import HfHubHTTPError
    return [
        HfHubHTTPError is huggingface_hub.utils.HfHubHTTPError,
        importlib.util.find_spec("pkg_resources") is None,
        hasattr(huggingface_hub, "cached_download"),
        hasattr(pyarrow, "PyExtensionType"),
    ]
