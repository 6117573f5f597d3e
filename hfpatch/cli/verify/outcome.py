"""What a probe's run means. The worker writes these, and `hfpatch verify` and the lab read them."""

from __future__ import annotations

from typing import Any, NamedTuple, Sequence


class Outcome(NamedTuple):
    value: Any = None
    expected: Any = None
    error: str = ""
    log: str = ""  # all that the probe printed, its traceback included
    state: str = ""  # of the patch, afterwards
    fired: int = 0
    all_fired: Sequence[str] = ()  # the id of each patch that did
    unimportable: str = ""  # the library that stopped it

    def verdict(self, known_errors: Sequence[str]) -> str:
        """`right`, `bug`, or `cannot-run` for a failure that is not this bug's and so proves nothing."""
        if self.error:
            return "bug" if any(text in self.error for text in known_errors) else "cannot-run"
        return "right" if self.value == self.expected else "bug"

    def __str__(self) -> str:
        if self.error or self.value == self.expected:
            return self.error or str(self.value)
        if not isinstance(self.value, dict) or not isinstance(self.expected, dict):
            return f"{self.value}, not {self.expected}"
        pairs = {name: (self.value.get(name), self.expected.get(name)) for name in {**self.value, **self.expected}}
        return "; ".join(f"{name} is {found}, not {right}" for name, (found, right) in pairs.items() if found != right)
