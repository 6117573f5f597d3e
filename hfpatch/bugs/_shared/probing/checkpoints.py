"""Shared by the probes that load a checkpoint."""

import numpy
import torch


def allow_numpy_state() -> None:
    """From torch 2.6, older releases cannot read their own random states without this. That is another bug."""
    if hasattr(torch.serialization, "add_safe_globals"):
        keys = numpy.random.get_state()[1]
        torch.serialization.add_safe_globals([keys.__reduce__()[0], numpy.ndarray, numpy.dtype, type(keys.dtype)])
