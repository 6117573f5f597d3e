"""to() asks every value of a batch to move."""

from typing import Any, Callable

from hfpatch.bugs.transformers._version import RELEASE
from hfpatch.patching.handle import Call, Patch


def apply(patch: Patch) -> None:
    def moving_only(can_move: Callable[[Any], bool]) -> Callable[[Call], Any]:
        def to(call: Call) -> Any:
            batch = call.instance
            if all(map(can_move, batch.data.values())):
                return call.proceed()
            part = object.__new__(type(batch))
            vars(part).update(vars(batch), data={name: each for name, each in batch.data.items() if can_move(each)})
            call.proceed(self=part)
            batch.data = {**batch.data, **part.data}
            patch.fired()
            return batch

        return to

    def is_handled(value: Any) -> bool:
        return hasattr(value, "to") or (value is None and RELEASE >= (4, 43))

    def is_tensor(value: Any) -> bool:
        return hasattr(value, "is_floating_point")

    patch.wrap_when_imported("transformers.tokenization_utils_base:BatchEncoding.to")(moving_only(is_handled))
    patch.wrap_when_imported("transformers.feature_extraction_utils:BatchFeature.to")(moving_only(is_tensor))
