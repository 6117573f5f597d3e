"""The pattern for prices can divide a number in exponentially many ways, and tries all if no currency follows."""

import copy
import re
from types import SimpleNamespace
from typing import Any

from hfpatch.patching.handle import Call, Patch

_TARGETS = (
    "transformers.models.gpt_neox_japanese.tokenization_gpt_neox_japanese:SubWordJapaneseTokenizer.clean_text",
    "transformers.models.gptsan_japanese.tokenization_gptsan_japanese:SubWordJapaneseTokenizer.clean_text",
    "transformers.models.deprecated.gptsan_japanese.tokenization_gptsan_japanese:SubWordJapaneseTokenizer.clean_text",
)
_SLOW_PATTERN_BEGINS = r"((0|[1-9]\d*|"
_FROM_CURRENCY = re.compile(r"(?:円|ドル|ユーロ)(?:(?:千万|千|万)?(?:円|ドル|ユーロ))*(?:\(税込\)|\(税抜\)|\+tax)*")
# An amount is read backwards from its currency. Nothing has to follow it then, so nothing is tried twice.
_DIGITS = r"(?:(?:\d{3},)+\d{0,2}?[1-9]|[0-9]|\d+?[1-9])*"
_AMOUNT = re.compile(f"{_DIGITS}(?:千{_DIGITS})*(?:万{_DIGITS})*(?:億{_DIGITS})*")
_MULTIPLES = ("", "千", "万", "万千")  # which count as part of the currency, backwards too


def apply(patch: Patch) -> None:
    def clean_text(call: Call) -> Any:
        if not call.self.content_repatter6.pattern.startswith(_SLOW_PATTERN_BEGINS):
            return call.proceed()
        if "億" in call.content:
            patch.acted()
        cleaner = copy.copy(call.self)  # the user's own is left as it pickles
        cleaner.content_repatter6 = SimpleNamespace(sub=replace_prices)
        return call.proceed(self=cleaner)

    for target in _TARGETS:
        patch.wrap_when_imported(target)(clean_text)


def replace_prices(label: str, text: str) -> str:
    kept, position = [], 0
    for currency in _FROM_CURRENCY.finditer(text):
        backwards = text[position : currency.start()][::-1]
        amounts = [_AMOUNT.match(backwards, len(each)) for each in _MULTIPLES if backwards.startswith(each)]
        kept.append(text[position : currency.start() - max(each.end() for each in amounts if each)])
        position = currency.end()
    return label.join([*kept, text[position:]])
