"""A resumed run takes the checkpoint's batch size, which is only meant for auto_find_batch_size."""

from __future__ import annotations

from typing import Any

from hfpatch.bugs.transformers._attempts import Attempt, around_attempts
from hfpatch.patching.handle import Patch


def apply(patch: Patch) -> None:
    def as_asked(attempt: Attempt) -> Any:
        asked = attempt.trainer.args.train_batch_size
        if attempt.batch_size != asked:
            patch.fired()
        return attempt.run(asked)

    around_attempts(patch, lambda trainer, resumes: resumes and not trainer.args.auto_find_batch_size, as_asked)
