"""Where a removed name comes from, if not from the place that it has moved to."""

from __future__ import annotations

import importlib
import re
from typing import Any, Iterator

from hfpatch.bugs._shared.removed_names.lookup import is_installed
from hfpatch.bugs._shared.removed_names.real_release import way_to_real_release
from hfpatch.bugs.transformers.old_code.transformers_keeps_old_names.attention_kinds import kind_of
from hfpatch.patching.handle import Patch

_HERE = __name__.rpartition(".")[0]
# By the module of hfpatch that has written them anew.
_WRITTEN = {
    "hfpatch.bugs.transformers.old_code._adamw": "AdamW",
    "hfpatch.bugs._shared.removed_names.sharding": "shard_checkpoint",
    f"{_HERE}.masks": "_expand_mask _make_causal_mask _prepare_4d_causal_attention_mask_with_cache_position",
    f"{_HERE}.modeling": """find_pruneable_heads_and_indices prune_conv1d_layer prune_layer dtype_byte_size
        get_parameter_device get_parameter_dtype get_first_parameter_dtype no_init_weights isin_mps_friendly
        _load_state_dict_into_model assert_device_map get_device_map AutoModelWithLMHead top_k_top_p_filtering
        create_position_ids_from_input_ids MaxNewTokensCriteria torch_int_div""",
    f"{_HERE}.beams": "BeamSearchScorer BeamScorer",
    f"{_HERE}.data": """TextDataset LineByLineTextDataset InputExample InputFeatures SequentialDistributedSampler
        ShardedDDPOption""",
    f"{_HERE}.files": """is_remote_url get_file_from_repo working_or_temp_dir send_example_telemetry move_cache
        torch_required is_torch_tpu_available""",
}
_RENAMED = {
    "AutoModelForVision2Seq": "transformers:AutoModelForImageTextToText",
    "EvaluationStrategy": "transformers.trainer_utils:IntervalStrategy",
    "GenerationMixin": "transformers.generation.utils:GenerationMixin",
    "KwargsForCausalLM": "transformers.utils.generic:TransformersKwargs",
    "LogitsWarper": "transformers.generation.logits_process:LogitsProcessor",
    "LossKwargs": "transformers.utils.generic:TransformersKwargs",
    "SequenceSummary": "transformers.models.gpt2.modeling_gpt2:GPT2SequenceSummary",
    "SpecialTokensMixin": "transformers.tokenization_utils_base:PreTrainedTokenizerBase",
    "bytes_to_unicode": "transformers.convert_slow_tokenizer:bytes_to_unicode",
    "cached_property": "functools:cached_property",
    "get_full_repo_name": "huggingface_hub:get_full_repo_name",
    "importlib_metadata": "importlib:metadata",
    "is_flash_attn_available": "transformers.utils:is_flash_attn_2_available",
    "is_offline_mode": "huggingface_hub:is_offline_mode",
    "is_soundfile_availble": "transformers.utils:is_soundfile_available",
    "is_torch_bf16_available": "transformers.utils:is_torch_bf16_gpu_available",
    "torch_cache_home": "huggingface_hub.constants:default_home",
    **dict.fromkeys(
        ("TRANSFORMERS_CACHE", "PYTORCH_TRANSFORMERS_CACHE", "PYTORCH_PRETRAINED_BERT_CACHE", "default_cache_path"),
        "huggingface_hub.constants:HF_HUB_CACHE",
    ),
    **{
        name: f"transformers.models.bert.tokenization_bert_legacy:{name}"
        for name in ("BasicTokenizer", "WordpieceTokenizer", "whitespace_tokenize", "load_vocab")
    },
    **{
        name: f"transformers.models.xlm.modeling_xlm:XLM{name}"
        for name in ("PoolerAnswerClass", "PoolerEndLogits", "PoolerStartLogits", "SQuADHead")
    },
}
# Code imports these for an annotation, an isinstance() or a base class, and seldom uses them. Using one is an error.
_IMPORTABLE = """OnnxConfig OnnxConfigWithPast OnnxSeq2SeqConfigWithPast PatchingSpec HybridCache HybridChunkedCache
    SlidingWindowCache SinkCache OffloadedCache OffloadedStaticCache QuantizedCacheConfig Constraint PhrasalConstraint
    DisjunctiveConstraint ConstraintListState ConstrainedBeamSearchScorer HammingDiversityLogitsProcessor
    ForceTokensLogitsProcessor DistributedTensorGatherer LlamaLinearScalingRotaryEmbedding
    LlamaDynamicNTKScalingRotaryEmbedding compute_effective_axis_dimension download_url"""
# A pattern for the name, and a template for its source.
_RULES = {
    r"(ADDED_TOKENS|SPECIAL_TOKENS_MAP|TOKENIZER_CONFIG)_FILE": r"transformers.tokenization_utils_base:\g<0>",
    r"MODEL_FOR_VISION_2_SEQ(\w+)": r"transformers.models.auto.modeling_auto:MODEL_FOR_IMAGE_TEXT_TO_TEXT\1",
    r"init_empty_weights": "accelerate:init_empty_weights",
    r"get_balanced_memory|find_tied_parameters|check_tied_parameters_on_same_device": r"accelerate.utils:\g<0>",
    r"(\w+)FeatureExtractor": r"transformers:\1ImageProcessor",
    r"(\w+Tokenizer)Fast": r"transformers:\1",
    r"(?:GreedySearch|Sample|ContrastiveSearch)(\w+Output)": r"transformers.generation.utils:Generate\1",
    r"(?:GreedySearch|Sample|ContrastiveSearch)Output": "transformers.generation.utils:GenerateNonBeamOutput",
    r"Beam(?:Search|Sample)(\w*Output)": r"transformers.generation.utils:GenerateBeam\1",
    r"_prepare_4d_\w+|AttentionMaskConverter": r"transformers.modeling_attn_mask_utils:\g<0>",
}
_FOR_DOCSTRINGS = r"\w+_DOCSTRING|_\w+_FOR_DOC|_CHECKPOINT_FOR_\w+|\w*_EXPECTED_(OUTPUT|LOSS)\w*|\w+_GENERATION_EXAMPLE"
_EMPTY = {_FOR_DOCSTRINGS: str, r"\w+_ARCHIVE_LIST": list, r"\w+_ARCHIVE_MAP": dict}
# Where the package that `is_NAME_available` asks for is not called NAME. "" is one that transformers cannot use.
_PACKAGES = {
    **dict.fromkeys(("tf", "flax", "keras_nlp", "tensorflow_text", "tensorflow_probability", "tf2onnx"), ""),
    **dict.fromkeys(("torch_fx", "torch_sdpa", "torch_compile", "torchdynamo", "torch_bf16_cpu"), "torch"),
    **{name: name for name in ("safetensors", "auto_gptq", "ftfy", "jieba", "decord", "fairscale", "sigopt", "eetq")},
    "auto_awq": "awq",
    "ipex": "intel_extension_for_pytorch",
    "quanto": "quanto",
    "apex": "apex",
}


def sources(patch: Patch, module: str, name: str) -> Iterator[Any]:
    if module.endswith(".modeling_bloom") and name in ("_expand_mask", "_make_causal_mask"):
        yield f"{_HERE}.masks:bloom{name}"
    for file in (file for file, names in _WRITTEN.items() if name in names.split()):
        value = getattr(importlib.import_module(file), name)
        if isinstance(value, type) and value.__module__ == file:  # a pickle of one must load on the old release
            value.__module__ = module
        yield [value]
    if match := re.fullmatch(r"(\w+?)(?:Sdpa(Self)?Attention|FlashAttention2)", name):
        base = getattr(importlib.import_module(module), f"{match[1]}{match[2] or ''}Attention", None)
        if base is not None:
            yield [kind_of(patch, base, name)]
    if name in _RENAMED:
        yield _RENAMED[name]
    for pattern, template in _RULES.items():
        if match := re.fullmatch(pattern, name):
            yield match.expand(template)
    yield from ([empty()] for pattern, empty in _EMPTY.items() if re.fullmatch(pattern, name))
    if name in _IMPORTABLE.split() or name.startswith("load_tf_weights_in_"):
        yield [_IMPORTED.setdefault(name, _importable(patch, name))]
    yield from _about_the_stack(module, name)


def _about_the_stack(module: str, name: str) -> Iterator[Any]:
    if (match := re.fullmatch(r"is_(\w+)_available", name)) and match[1] in _PACKAGES:
        yield [is_installed(_PACKAGES[match[1]]) if _PACKAGES[match[1]] else _never]
    elif name in ("is_tf_tensor", "is_jax_tensor", "is_tf_symbolic_tensor"):
        yield [_never]
    elif match := re.fullmatch(r"is_torch_(greater_or_equal_than|less_than)_(\d+)_(\d+)", name):
        import torch

        is_less = tuple(map(int, torch.__version__.split(".")[:2])) < (int(match[2]), int(match[3]))
        yield [is_less == (match[1] == "less_than")]
    elif name == "logger":
        from transformers.utils import logging

        yield [logging.get_logger(module)]


def _never(*args: Any, **kwargs: Any) -> bool:
    return False


_IMPORTED: dict[str, type] = {}  # one class for a name, whichever module is asked


def _importable(patch: Patch, name: str) -> type:
    def refuse(*args: Any, **kwargs: Any) -> None:
        raise RuntimeError(
            f"hfpatch: transformers has removed {name}, and it is back only so that an import succeeds. "
            + way_to_real_release(patch)
        )

    return type(name, (), {"__init__": refuse, "__module__": "transformers"})
