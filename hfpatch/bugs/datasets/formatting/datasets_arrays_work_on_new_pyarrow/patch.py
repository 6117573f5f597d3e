"""pyarrow hands an option for maps to every kind of array. These arrays hold no map."""

from inspect import Parameter
from typing import Any

from hfpatch.patching.handle import Call, Patch

_OPTION = Parameter("maps_as_pydicts", Parameter.KEYWORD_ONLY, default=...)


def apply(patch: Patch) -> None:
    @patch.wrap("datasets.features.features:ArrayExtensionArray.to_pylist", adds=[_OPTION])
    def to_pylist(call: Call) -> Any:
        if call.maps_as_pydicts is not ...:
            patch.fired()
        return call.proceed()
