"""Apart from the models, so that a probe which only writes files runs without accelerate."""

import tempfile


def folder() -> str:
    """The worker removes it, with the probe's whole temporary folder."""
    return tempfile.mkdtemp()
