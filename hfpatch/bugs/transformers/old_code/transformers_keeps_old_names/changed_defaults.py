"""Says once which defaults that move results have changed since the code was written. It changes none of them."""

from __future__ import annotations

import sys
from types import ModuleType
from typing import Any, Iterator

from packaging.version import Version

from hfpatch.bugs.transformers.old_code._classes import is_foreign
from hfpatch.patching.handle import Call, Patch


def watch(patch: Patch, module: ModuleType) -> None:
    def changed_in(release: str) -> bool:
        installed = Version(Version(sys.modules["transformers"].__version__).base_version)
        return patch.written_before("transformers", release) and installed >= Version(release)

    def say(change: str) -> None:
        patch.notify(f"a default has changed since this code was written: {change}")

    def train(call: Call) -> Any:
        for release, change in _in_training(call.arguments[0], module.TrainingArguments.__dataclass_fields__):
            if changed_in(release):
                say(change)
        return call.proceed()

    def decode(call: Call) -> Any:
        tokenizer, key = call.arguments[0], "clean_up_tokenization_spaces"
        text = call.proceed()
        is_open = call.get(key) is None and key not in tokenizer.init_kwargs and not getattr(tokenizer, key, True)
        if is_open and isinstance(text, str) and any(each in text for each in (" .", " ,", " ?", " !", " '")):
            say(f"decode() keeps the spaces before punctuation. For the old text, pass {key}=True")
        return text

    def load_tokenizer(call: Call) -> Any:
        tokenizer = call.proceed()
        is_llama = any(each.__name__ == "LlamaTokenizer" for each in type(tokenizer).__mro__)
        is_open = is_llama and "add_bos_token" not in call and not call.resolved_vocab_files.get("tokenizer_file")
        if is_open and not tokenizer.num_special_tokens_to_add():
            say("Llama's tokenizer adds no start token unless told to. For the old ids, pass add_bos_token=True")
        return tokenizer

    if module.__name__ == "transformers.tokenization_utils_base" and changed_in("5.0.0"):
        patch.wrap_later(load_tokenizer).put_on(module.PreTrainedTokenizerBase, "_from_pretrained")
    if module.__name__ == "transformers.trainer":
        patch.wrap_later(train).put_on(module.Trainer, "train")
    elif module.__name__ == "transformers.tokenization_utils_base" and changed_in("4.45.1"):
        patch.wrap_later(decode).put_on(module.PreTrainedTokenizerBase, "decode")


def _in_training(trainer: Any, fields: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """Each with the release that changed it."""
    arguments = trainer.args
    is_own_choice = "old_optim" in vars(arguments) or arguments.__dataclass_fields__["optim"] is not fields["optim"]
    if trainer.optimizer is None and arguments.optim == fields["optim"].default and not is_own_choice:
        yield "4.32.0", 'Trainer uses the AdamW of torch. For the old results, pass optim="adamw_hf"'
    norm = next((each for each in trainer.model.modules() if type(each).__name__.endswith("RMSNorm")), None)
    if trainer.optimizer is None and arguments.weight_decay and norm is not None:
        release = "4.49.0" if is_foreign(type(norm)) else "4.34.0"
        yield release, "Trainer no longer decays the weights of RMSNorm. For the old results, pass your own optimizer"
    if getattr(arguments, "save_safetensors", True) and arguments.save_strategy != "no":
        yield "4.35.0", "checkpoints hold safetensors files. For pytorch_model.bin, pass save_safetensors=False"
    if getattr(getattr(arguments, "accelerator_config", None), "use_seedable_sampler", False):
        setting = 'accelerator_config={"use_seedable_sampler": False}'
        yield "4.38.0", f"Trainer shuffles in another order. For the old one, pass {setting}"
    # Until Trainer knew that labels are shifted, it counted the first of each row too.
    counts_otherwise = arguments.gradient_accumulation_steps > 1 or not hasattr(trainer, "_loss_shifts_labels")
    if getattr(trainer, "model_accepts_loss_kwargs", False) and counts_otherwise:
        setting = "trainer.model_accepts_loss_kwargs = False"
        yield "4.46.0", f"Trainer divides the loss by the tokens of a whole step. For the old results, set {setting}"
