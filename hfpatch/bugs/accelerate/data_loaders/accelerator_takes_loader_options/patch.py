"""accelerate 1.0 has moved the data-loader options of Accelerator() into a configuration object."""

import inspect

from accelerate import Accelerator

from hfpatch.bugs.accelerate._loader_options import with_loader_options
from hfpatch.patching.handle import Call, Patch


def apply(patch: Patch) -> None:
    accepted = inspect.signature(Accelerator.__init__).parameters
    patch.only_if("even_batches" not in accepted, "Accelerator() still has the arguments")

    # Not added to the signature: code that looks there before it chooses takes the new way, as it does without hfpatch.
    @patch.wrap("accelerate.accelerator:Accelerator.__init__", lenient=True)
    def init(call: Call) -> None:
        with_loader_options(patch, call)
