"""remove_language_code() searches for the end of a code anew from every >>."""

from __future__ import annotations

from typing import Any

from hfpatch.patching.handle import Call, Patch


def apply(patch: Patch) -> None:
    @patch.wrap("transformers.models.marian.tokenization_marian:MarianTokenizer.remove_language_code")
    def remove_language_code(call: Call) -> Any:
        pattern = getattr(call.self, "language_code_re", None)
        if getattr(pattern, "pattern", None) != ">>.+<<" or call.text.count(">>") < 2:
            return call.proceed()
        patch.acted()
        lines = [_split(line) for line in call.text.split("\n")]
        before, code, _ = lines[0]
        return [code] if code and not before else [], "\n".join(start + end for start, _, end in lines)


def _split(line: str) -> tuple[str, str, str]:
    """Around its code, which reaches from the first >> to the last <<."""
    start, end = line.find(">>"), line.rfind("<<")
    return (line[:start], line[start : end + 2], line[end + 2 :]) if 0 <= start < end - 2 else (line, "", "")
