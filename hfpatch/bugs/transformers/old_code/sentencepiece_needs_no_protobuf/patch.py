"""transformers 5 has no slow Llama or T5 tokenizer, so it needs protobuf for a tokenizer.model. They never did."""

from pathlib import Path
from typing import Any

from transformers.tokenization_utils_base import PreTrainedTokenizerBase

from hfpatch.bugs.transformers.old_code.sentencepiece_needs_no_protobuf import model_file
from hfpatch.patching.handle import Call, Patch


def apply(patch: Patch) -> None:
    patch.only_if(hasattr(PreTrainedTokenizerBase, "convert_to_native_format"), "slow tokenizers read the file")

    @patch.wrap("transformers.convert_slow_tokenizer:SentencePieceExtractor.__init__")
    def init(call: Call) -> Any:
        data = Path(call.model).read_bytes()
        if not data.startswith(b"\n"):  # tiktoken's files have the same name, and are tried next
            return call.proceed()
        call.self.proto = model_file.read(data)
        return patch.fired()
