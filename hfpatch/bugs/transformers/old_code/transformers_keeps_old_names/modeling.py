"""Functions that copies of models' code import."""

from __future__ import annotations

import contextlib
import itertools
import math
from typing import Any, Collection, ContextManager, Iterable

import torch
import transformers
from torch import nn
from transformers.pytorch_utils import Conv1D, prune_linear_layer


def find_pruneable_heads_and_indices(
    heads: Iterable[int], n_heads: int, head_size: int, already_pruned_heads: set[int]
) -> tuple[set[int], torch.Tensor]:
    """`heads` are numbered as they were before any pruning."""
    new = set(heads) - already_pruned_heads
    present = [each for each in range(n_heads + len(already_pruned_heads)) if each not in already_pruned_heads]
    kept = torch.tensor([each not in new for each in present])
    return new, kept.repeat_interleave(head_size).nonzero().flatten()


def prune_conv1d_layer(layer: Conv1D, index: torch.Tensor, dim: int = 1) -> Conv1D:
    index = index.to(layer.weight.device)
    weight = layer.weight.detach().index_select(dim, index)
    pruned = Conv1D(weight.shape[1], weight.shape[0])
    pruned.weight = nn.Parameter(weight)
    pruned.bias = nn.Parameter(layer.bias.detach()[index] if dim else layer.bias.detach().clone())
    return pruned


def prune_layer(layer: nn.Module, index: torch.Tensor, dim: int | None = None) -> nn.Module:
    if isinstance(layer, nn.Linear):
        return prune_linear_layer(layer, index, dim=0 if dim is None else dim)
    if isinstance(layer, Conv1D):
        return prune_conv1d_layer(layer, index, dim=1 if dim is None else dim)
    raise ValueError(f"a {type(layer).__name__} cannot be pruned")


def dtype_byte_size(dtype: torch.dtype) -> float:
    return 1 / 8 if dtype == torch.bool else torch.empty((), dtype=dtype).element_size()


def torch_int_div(tensor1: torch.Tensor, tensor2: Any) -> torch.Tensor:
    return torch.div(tensor1, tensor2, rounding_mode="floor")


def isin_mps_friendly(elements: torch.Tensor, test_elements: Any) -> torch.Tensor:
    return torch.isin(elements, torch.as_tensor(test_elements, device=elements.device))


def _tensors(module: nn.Module) -> Iterable[torch.Tensor]:
    """A replica of DataParallel holds its weights as plain attributes."""
    plain = (each for part in module.modules() for each in vars(part).values() if torch.is_tensor(each))
    return itertools.chain(module.parameters(), plain, module.buffers())


def get_parameter_device(parameter: nn.Module) -> torch.device:
    return next(iter(_tensors(parameter))).device


def get_first_parameter_dtype(parameter: nn.Module) -> torch.dtype:
    return next(iter(_tensors(parameter))).dtype


def get_parameter_dtype(parameter: nn.Module) -> torch.dtype:
    floating = (each.dtype for each in _tensors(parameter) if each.is_floating_point())
    return next(floating, None) or get_first_parameter_dtype(parameter)


def no_init_weights(_enable: bool = True) -> ContextManager[None]:
    from transformers import initialization

    return initialization.no_init_weights() if _enable else contextlib.nullcontext()


def _load_state_dict_into_model(
    model_to_load: nn.Module, state_dict: dict[str, Any], start_prefix: str, assign_to_params_buffers: bool = False
) -> list[str]:
    """Returns the errors, which are all about shapes. Missing and unexpected keys are none."""
    shapes = {name: each.shape for name, each in model_to_load.state_dict().items()}
    given = {name[len(start_prefix) :]: each for name, each in state_dict.items() if name.startswith(start_prefix)}
    given = {_todays_key(name, shapes): each for name, each in given.items()}
    fitting = {name: each for name, each in given.items() if shapes.get(name) == each.shape}
    model_to_load.load_state_dict(fitting, strict=False, **({"assign": True} if assign_to_params_buffers else {}))
    wrong = [name for name in given if name in shapes and name not in fitting]
    return [f"size mismatch for {name}: {given[name].shape} in the file, {shapes[name]} in the model" for name in wrong]


def _todays_key(key: str, known: Collection[str]) -> str:
    return key if key in known else key.replace("gamma", "weight").replace("beta", "bias")


def get_device_map(n_layers: int, devices: Collection[int]) -> dict[int, list[int]]:
    share = math.ceil(n_layers / len(devices))
    layers = list(range(n_layers))
    return dict(zip(devices, (layers[start : start + share] for start in range(0, n_layers, share))))


def assert_device_map(device_map: dict[int, list[int]], num_blocks: int) -> None:
    placed = sorted(block for blocks in device_map.values() for block in blocks)
    if placed != list(range(num_blocks)):
        raise ValueError(f"the device map must hold each of {num_blocks} blocks once, and holds {placed}")


def create_position_ids_from_input_ids(
    input_ids: torch.Tensor, padding_idx: int, past_key_values_length: int = 0
) -> torch.Tensor:
    """RoBERTa counts from the padding's id on."""
    is_token = input_ids != padding_idx
    return (is_token.cumsum(1) + past_key_values_length) * is_token + padding_idx


class MaxNewTokensCriteria(transformers.MaxLengthCriteria):
    def __init__(self, start_length: int, max_new_tokens: int) -> None:
        super().__init__(start_length + max_new_tokens)
        self.start_length, self.max_new_tokens = start_length, max_new_tokens


def top_k_top_p_filtering(
    logits: torch.Tensor,
    top_k: int = 0,
    top_p: float = 1.0,
    filter_value: float = -math.inf,
    min_tokens_to_keep: int = 1,
) -> torch.Tensor:
    if top_k > 0:
        logits = transformers.TopKLogitsWarper(top_k, filter_value, min_tokens_to_keep)(None, logits)
    if 0 <= top_p <= 1:
        logits = transformers.TopPLogitsWarper(top_p, filter_value, min_tokens_to_keep)(None, logits)
    return logits


class AutoModelWithLMHead:
    """Hands over to the automatic class for whichever language-model head the architecture has."""

    @classmethod
    def from_config(cls, config: Any, **kwargs: Any) -> Any:
        return cls._for(config).from_config(config, **kwargs)

    @classmethod
    def from_pretrained(cls, pretrained_model_name_or_path: Any, *model_args: Any, **kwargs: Any) -> Any:
        access = ("cache_dir", "revision", "subfolder", "token", "local_files_only", "trust_remote_code")
        config = kwargs.get("config")
        if not isinstance(config, transformers.PretrainedConfig):
            options = {name: kwargs[name] for name in access if name in kwargs}
            config = transformers.AutoConfig.from_pretrained(pretrained_model_name_or_path, **options)
        return cls._for(config).from_pretrained(pretrained_model_name_or_path, *model_args, **kwargs)

    @staticmethod
    def _for(config: Any) -> Any:
        if config.is_encoder_decoder:
            return transformers.AutoModelForSeq2SeqLM
        is_masked = type(config) in transformers.MODEL_FOR_MASKED_LM_MAPPING
        return transformers.AutoModelForMaskedLM if is_masked else transformers.AutoModelForCausalLM
