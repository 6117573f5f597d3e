"""Says once which defaults that move results have changed since the code was written. It changes none of them."""

from __future__ import annotations

import sys
from types import ModuleType
from typing import Any, Callable, Iterator, Optional

from packaging.version import Version

from hfpatch.bugs._shared.removed_names.real_release import say_changed_default
from hfpatch.bugs.transformers._version import RELEASE
from hfpatch.bugs.transformers.old_code._classes import is_foreign
from hfpatch.patching.handle import Call, Patch

# Is given a call that has ended, and its result. Says what has changed, if the call has met that.
Check = Callable[[Call, Any], Optional[str]]

_MADE_FLOAT32_LOGITS = """chameleon cohere gemma gemma2 granite idefics2 jamba jetmoe llama mistral mixtral mllama
    nemotron olmo paligemma phi phi3 qwen2 qwen2_moe qwen2_vl recurrent_gemma starcoder2""".split()  # noqa: SIM905


def changed_in(patch: Patch, release: str) -> bool:
    return patch.written_before("transformers", release) and Version(release).release <= RELEASE


def watch(patch: Patch, module: ModuleType) -> None:
    def train(call: Call) -> Any:
        for release, change in _in_training(call.instance, module.TrainingArguments.__dataclass_fields__):
            if changed_in(patch, release):
                say_changed_default(patch, release, change)
        return call.proceed()

    def make_trainer(call: Call) -> None:
        config = getattr(call.get("model"), "config", None)
        used_cache = getattr(config, "use_cache", False)
        call.proceed()
        if used_cache and not config.use_cache:  # type: ignore[union-attr]
            change = "Trainer sets the model's config.use_cache to False. To keep it, pass use_cache=True"
            say_changed_default(patch, "5.0.0", change)

    if module.__name__ == "transformers.trainer":
        patch.wrap_later(train).put_on(module.Trainer, "train")
        if changed_in(patch, "5.0.0"):
            patch.wrap_later(make_trainer).put_on(module.Trainer, "__init__")
    for target, release, check in _CHECKS.get(module.__name__.partition(".")[2], ()):
        if changed_in(patch, release):
            owner, _, method = target.partition(".")
            _say_once(patch, getattr(module, owner), method, release, check)


def _say_once(patch: Patch, cls: type, method: str, release: str, check: Check) -> None:
    def observe(call: Call) -> Any:
        result = call.proceed()
        if change := check(call, result):
            say_changed_default(patch, release, change)
            wrap.detach_all()
        return result

    wrap = patch.wrap_later(observe)
    wrap.put_on(cls, method)


def watch_logits(patch: Patch) -> Callable[[Call, Any], Any]:
    """Its result is given a model's call and its outputs, and returns those."""
    waiting = [*_MADE_FLOAT32_LOGITS] if changed_in(patch, "4.46.0") else []

    def see(call: Call, outputs: Any) -> Any:
        logits = getattr(outputs, "logits", None) if waiting else None
        if (
            logits is not None
            and logits.element_size() == 2
            and call.instance.config.model_type in waiting
            and call.instance.can_generate()
        ):
            waiting.clear()
            change = f"the logits are {logits.dtype}, and used to be float32. For the old results, call float() on them"
            say_changed_default(patch, "4.46.0", change)
        return outputs

    return see


def _spaces(call: Call, text: Any) -> str | None:
    tokenizer, key = call.instance, "clean_up_tokenization_spaces"
    is_open = call.get(key) is None and key not in tokenizer.init_kwargs and not getattr(tokenizer, key, True)
    if is_open and isinstance(text, str) and any(each in text for each in (" .", " ,", " ?", " !", " '")):
        return f"decode() keeps the spaces before punctuation. For the old text, pass {key}=True"
    return None


def _start_token(call: Call, tokenizer: Any) -> str | None:
    is_llama = any(each.__name__ == "LlamaTokenizer" for each in type(tokenizer).__mro__)
    is_open = is_llama and "add_bos_token" not in call and not call.resolved_vocab_files.get("tokenizer_file")
    if is_open and not tokenizer.num_special_tokens_to_add():
        return "Llama's tokenizer adds no start token unless told to. For the old ids, pass add_bos_token=True"
    return None


def _token_types(call: Call, result: None) -> str | None:
    owner = next(each for each in type(call.self).__mro__ if "model_input_names" in vars(each)).__name__
    had_them = owner.startswith(("PreTrainedTokenizerBase", "Albert", "Herbert", "RemBert", "Splinter"))
    if had_them and "model_input_names" not in call and "token_type_ids" not in call.self.model_input_names:
        return f"{type(call.self).__name__} returns no token_type_ids. For them, pass return_token_type_ids=True"
    return None


def _chat(call: Call, result: Any) -> str | None:
    # A wrapper cannot tell the default from a True that was passed.
    if hasattr(result, "keys"):
        return "apply_chat_template() returns a dict unless told not to. For the ids alone, pass return_dict=False"
    return None


def _dtype(call: Call, loaded: Any) -> str | None:
    model = loaded[0] if isinstance(loaded, tuple) else loaded
    is_open = all(call.get(name) is None for name in ("dtype", "torch_dtype", "quantization_config"))
    if is_open and model.dtype != sys.modules["torch"].get_default_dtype():
        return (
            f"from_pretrained() keeps the checkpoint's {model.dtype}, and used to convert it. "
            "For the old results, pass torch_dtype=torch.float32"
        )
    return None


def _new_rows(call: Call, result: Any) -> str:
    return "new embeddings are drawn around the mean of the others. For the old ones, pass mean_resizing=False"


def _length(call: Call, config: Any) -> str | None:
    if call.has_default_max_length and config.max_new_tokens is None:
        return "generate() makes 20 new tokens, and used to stop at 20 in all. For the old length, pass max_length=20"
    return None


def _beam_scores(call: Call, processors: Any) -> str | None:
    config, has_prompt = call.generation_config, not call.self.config.is_encoder_decoder and call.input_ids_seq_length
    if has_prompt and (config.num_beams or 1) > 1 and config.length_penalty != 0:
        return "beam search leaves the prompt out of the length by which it divides, so another beam may win"
    return None


def _first_token(call: Call, ids: Any) -> str | None:
    if call.inputs is None and not ids.shape[1] and not is_foreign(type(call.self)):
        return "what generate() makes from inputs_embeds no longer begins with the start token"
    return None


def _sampling(call: Call, result: Any) -> str | None:
    if "do_sample" in call or getattr(call.self.model.generation_config, "do_sample", False):
        return None
    return (
        "the text-generation pipeline samples up to 256 new tokens at a temperature of 0.7. "
        "For the old text, pass do_sample=False and max_length=20"
    )


# By module: the method, the release that changed it, and the check.
_CHECKS: dict[str, list[tuple[str, str, Check]]] = {
    "tokenization_utils_base": [
        ("PreTrainedTokenizerBase.decode", "4.45.1", _spaces),
        ("PreTrainedTokenizerBase._from_pretrained", "5.0.0", _start_token),
        ("PreTrainedTokenizerBase.__init__", "5.0.0", _token_types),
        ("PreTrainedTokenizerBase.apply_chat_template", "5.0.0", _chat),
    ],
    "modeling_utils": [
        ("PreTrainedModel.from_pretrained", "5.0.0", _dtype),
        ("PreTrainedModel._init_added_embeddings_weights_with_mean", "4.46.0", _new_rows),
    ],
    "generation.utils": [
        ("GenerationMixin._prepare_generated_length", "4.47.0", _length),
        ("GenerationMixin._get_logits_processor", "4.36.0", _beam_scores),
        ("GenerationMixin._maybe_initialize_input_ids_for_generation", "4.38.0", _first_token),
    ],
    "pipelines.text_generation": [("TextGenerationPipeline.__init__", "4.52.0", _sampling)],
}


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
    if arguments.gradient_accumulation_steps > 1:
        yield "4.52.0", "where accumulation does not divide an epoch, Trainer now counts the rest as one more step"
