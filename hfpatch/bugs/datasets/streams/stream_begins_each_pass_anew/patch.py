"""One step of a stream makes its state only once, where all others make it for each pass."""

from typing import Any

from hfpatch.patching.handle import Call, Patch


def apply(patch: Patch) -> None:
    @patch.wrap("datasets.iterable_dataset:TypedExamplesIterable._init_state_dict")
    def init_state_dict(call: Call) -> Any:
        earlier, call.self._state_dict = call.self._state_dict, None
        state = call.proceed()
        if earlier and earlier != state:
            patch.acted()  # a state that was loaded is loaded again
        return state
