"""What a check can come to: `right`, `silent: HOW`, `raises: ERROR`, or nothing if it does not apply."""

import os
import traceback

import torch

RIGHT = "right"


class Wrong(Exception):
    """No error was raised, and the result is not the right one."""


class DoesNotApply(Exception):
    pass


def require(condition, how):
    if not condition:
        raise Wrong(how)


def same(found, expected, what, tolerance=1e-4):
    """Relative to the largest value, since the weights are small."""
    require(found.shape == expected.shape, f"{what}: another shape")
    finite = expected.isfinite()
    error = (found - expected)[finite].abs().max() / expected[finite].abs().max().clamp(min=1e-12)
    require(bool(error <= tolerance), f"{what}: off by {float(error):.2g}")


def same_weights(found, expected, what="weights"):
    differing = [name for name, each in expected.items() if name not in found or not torch.equal(found[name], each)]
    require(not differing, f"{what}: {len(differing)} of {len(expected)} differ, such as {differing[:1]}")


def run(checks):
    """Takes functions by name."""
    found = {}
    for name, check in checks.items():
        try:
            check()
            found[name] = RIGHT
        except DoesNotApply:
            continue
        except Wrong as wrong:
            found[name] = f"silent: {wrong}"
        except Exception as error:
            traceback.print_exc()
            frame = traceback.extract_tb(error.__traceback__)[-1]
            message = " ".join(str(error).split())[:200]
            found[name] = f"raises: {type(error).__name__}: {message} ({os.path.basename(frame.filename)}:{frame.name})"
    return found
