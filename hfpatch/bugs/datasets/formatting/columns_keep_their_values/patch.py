"""The writer makes the arrays in the batch's order, and names them in the schema's."""

from typing import Any

from hfpatch.patching.handle import Call, Patch


def apply(patch: Patch) -> None:
    @patch.wrap("datasets.arrow_writer:ArrowWriter.write_batch")
    def write_batch(call: Call) -> Any:
        batch, names = call.batch_examples, getattr(call.self.schema, "names", [])
        if call.self.pa_writer is None or [each for each in batch if each in names] == [
            each for each in names if each in batch
        ]:
            return call.proceed()
        patch.fired()
        return call.proceed(batch_examples={**{name: batch[name] for name in names if name in batch}, **batch})
