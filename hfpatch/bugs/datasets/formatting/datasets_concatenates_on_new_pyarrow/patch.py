"""pyarrow has dropped the old name of the option that fills in missing columns."""

from typing import Any

import pyarrow

from hfpatch.patching.handle import Call, Patch


def apply(patch: Patch) -> None:
    @patch.wrap("datasets.table:ConcatenationTable._concat_blocks")
    def concat_blocks(call: Call) -> Any:
        if call.axis != 0 or pyarrow.concat_tables is not pyarrow.lib.concat_tables:  # a script has mended it
            return call.proceed()
        patch.fired()
        tables = [getattr(each, "table", each) for each in call.blocks]
        return pyarrow.concat_tables(tables, promote_options="default")
