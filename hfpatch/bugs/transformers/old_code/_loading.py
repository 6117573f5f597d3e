"""from_pretrained() builds a model without values, and expects `_init_weights` to fill in what the checkpoint lacks.

The library loads as it always does. Only what it has left as empty memory gets the value from the constructor.
"""

from __future__ import annotations

import contextlib
import functools
import importlib
from contextvars import ContextVar
from typing import Any, Callable, Iterator

import torch
from transformers import modeling_utils

from hfpatch.bugs._shared.from_pretrained import FROM_PRETRAINED, LOAD_WEIGHTS, FromPretrained, Weights
from hfpatch.bugs._shared.removed_names.real_release import way_to_real_release
from hfpatch.bugs.transformers.old_code._classes import is_foreign
from hfpatch.bugs.transformers.old_code._loaded_weights import is_loaded, place_of, sparing_loaded_weights, tensors_of
from hfpatch.bugs.transformers.old_code._tape import Tape, is_plain, memory_of, on_the_cpu
from hfpatch.bugs.transformers.old_code._unset_memory import mark_unset, where_unset
from hfpatch.patching.context import holding
from hfpatch.patching.handle import Call, Patch

IS_FIVE = hasattr(modeling_utils.PreTrainedModel, "get_expanded_tied_weights_keys")


_current: ContextVar[_Loading | None] = ContextVar("hfpatch_loading", default=None)


def keep_constructor_values(patch: Patch, concerns: Callable[[Any], bool] | None = None) -> None:
    """For the models that it `concerns`, or for all. Of the patches that ask for it, the outermost does the work."""

    def own() -> _Loading | None:
        loading = _current.get()
        return loading if loading is not None and loading.patch is patch else None

    @patch.wrap(FROM_PRETRAINED, stage=FromPretrained.OLD_CLASS if concerns else FromPretrained.ANY_CLASS)
    def from_pretrained(call: Call) -> Any:
        outer, cls = _current.get(), call.instance
        if (outer is None and not is_foreign(cls)) or (outer is not None and outer.stage == "begun"):
            return call.proceed()
        loading = _Loading(patch, cls) if is_foreign(cls) and not modeling_utils.is_deepspeed_zero3_enabled() else None
        # transformers 5 refuses to load one model within another's constructor.
        is_inner = IS_FIVE and outer is not None and outer.stage == "building"
        with holding(_current, loading), on_the_cpu() if is_inner else contextlib.nullcontext():
            loaded = call.proceed()
        if loading is not None:
            loading.finish()
        return loaded

    @patch.wrap(LOAD_WEIGHTS, stage=Weights.OLD_CLASS if concerns else Weights.ANY_CLASS)
    def load(call: Call) -> Any:
        if (loading := own()) and loading.stage == "built" and (not concerns or concerns(call.model)):
            loading.begin(call.model)
        loaded = call.proceed()
        if loading and not IS_FIVE:  # it initializes first, and loads then
            loading.fill()
        return loaded

    if not IS_FIVE:

        @patch.wrap("transformers.modeling_utils:no_init_weights")
        def no_init_weights(call: Call) -> Any:
            loading, library = own(), call.proceed()
            if loading is None or loading.stage != "begun":
                return library
            return loading.building([library], skips_init=call.get("_enable", True))

        @patch.wrap("transformers.modeling_utils:PreTrainedModel._initialize_weights")
        def initialize(call: Call) -> Any:
            if (loading := own()) and loading.stage == "loading":
                loading.mark()
            return call.proceed()

        if hasattr(modeling_utils.PreTrainedModel, "_get_key_renaming_mapping"):

            @patch.wrap("transformers.modeling_utils:PreTrainedModel._fix_state_dict_key_on_load")
            def rename(call: Call) -> Any:
                """It renames these for the newer weight_norm, and the older one would get new values."""
                loading = own()
                if loading and call.key.endswith(("weight_g", "weight_v")) and loading.expects(call.key):
                    patch.fired()
                    return call.key, False
                return call.proceed()

        return

    @patch.wrap("transformers.modeling_utils:PreTrainedModel.get_init_context")
    def init_context(call: Call) -> Any:
        loading, contexts = own(), call.proceed()
        if loading is None or loading.stage != "begun":
            return contexts
        # Old code may mix in tensors from numpy or from files, which only works on the CPU.
        if is_old := patch.written_before("transformers", "5.0.0"):
            no_init = importlib.import_module("transformers.initialization").no_init_weights
            contexts = [no_init() if isinstance(each, torch.device) else each for each in contexts]
        return [loading.building(contexts, skips_init=is_old)]

    @patch.wrap("transformers.modeling_utils:PreTrainedModel._initialize_missing_keys")
    def initialize_missing(call: Call) -> Any:
        loading = own()
        if loading is None or loading.stage != "loading":
            return call.proceed()
        loading.mark()
        with sparing_loaded_weights(patch, call.self):
            call.proceed()
        return loading.fill()


class _Loading:
    """One call of from_pretrained(), for a class of the user's own."""

    def __init__(self, patch: Patch, cls: type) -> None:
        self.patch, self.stage, self._name = patch, "begun", cls.__name__
        self.model: Any = None
        self._tape = Tape()
        self._built: dict[str, torch.Tensor] = {}
        self._names: dict[object, list[str]] = {}  # of each weight
        self._keys: set[str] = set()
        self._frozen: list[str] = []
        self._marked: dict[str, torch.Tensor] = {}

    @contextlib.contextmanager
    def building(self, contexts: list[Any], skips_init: bool) -> Iterator[None]:
        with contextlib.ExitStack() as stack:
            self.stage = "building"
            for context in contexts:
                stack.enter_context(context)
            library = importlib.import_module("transformers.initialization") if IS_FIVE else modeling_utils
            for name, function in library.TORCH_INIT_FUNCTIONS.items() if skips_init else ():
                # In place of the library's own stand-ins, which it takes away again.
                setattr(torch.nn.init, name, functools.partial(_skip, function))
            with self._tape:
                yield
        self.stage = "built"
        if self._tape.has_read:
            self.patch.acted()

    def begin(self, model: Any) -> None:
        self.model, self.stage = model, "loading"
        for name, tensor in tensors_of(model).items():
            self._keys.add(name)
            if IS_FIVE or tensor.is_meta or self._tape.is_unfinished(tensor):
                self._built[name] = tensor.detach()
            if isinstance(tensor, torch.nn.Parameter) and tensor.numel():
                place = memory_of(tensor), tensor.shape, tensor.stride(), tensor.storage_offset(), tensor.requires_grad
                is_rewrapped = tensor.is_meta and not IS_FIVE  # version 4 makes a new Parameter for each name
                self._names.setdefault(place if is_rewrapped else id(tensor), []).append(name)
        self._frozen = [name for name, each in model.named_parameters() if not each.requires_grad]

    def expects(self, key: str) -> bool:
        """With or without the base model's prefix."""
        prefix = f"{getattr(self.model, 'base_model_prefix', '')}."
        return not self._keys.isdisjoint((key, prefix + key, key.replace(prefix, "", 1)))

    def mark(self) -> None:
        """Before `_init_weights`, so that what it leaves out shows."""
        self.stage = "initializing"
        gets_weights_later = modeling_utils.is_fsdp_enabled() and not modeling_utils.is_local_dist_rank_0()
        for name, tensor in tensors_of(self.model).items():
            built, (module, attribute) = self._built.get(name), place_of(self.model, name)
            if (
                built is None
                or built.shape != tensor.shape
                or tensor.is_meta
                or is_loaded(tensor)
                or not tensor.numel()
            ):
                continue
            if gets_weights_later and attribute not in module._non_persistent_buffers_set:
                continue
            is_fresh = (IS_FIVE or built.is_meta) and memory_of(tensor) != memory_of(built)
            if is_fresh or (self._tape.is_unfinished(built) and not is_loaded(module)):
                self._marked[name] = built
                mark_unset(tensor.data)

    def fill(self) -> None:
        if self.model is None:
            return
        now = tensors_of(self.model)
        # Version 4 may since have loaded one that had memory, and a checkpoint's own NaN must not be hidden.
        marked = {name: IS_FIVE or built.is_meta for name, built in self._marked.items() if name in now}
        places = {name: where_unset(now[name], is_new) for name, is_new in marked.items() if not now[name].is_meta}
        unset = {name: each for name, each in places.items() if each.any()}
        # transformers 5 leaves the tensors that are plain attributes on the meta device.
        weights = set(map(memory_of, self._built.values()))
        attributes = {
            f"{prefix}.{name}".lstrip("."): value
            for prefix, module in self.model.named_modules()
            for name, value in vars(module).items()
            if IS_FIVE and is_plain(value) and self._tape.has_lost(value) and is_foreign(type(module))
            if memory_of(value) not in weights
        }
        wanted = {**{name: self._marked[name] for name in unset}, **attributes}
        for name, value in self._values(wanted).items():
            if name in attributes:
                setattr(*place_of(self.model, name), value)
            else:
                now[name].data.copy_(torch.where(unset[name], value.to(now[name]), now[name].data))
        if wanted:
            self.patch.fired()

    def _values(self, wanted: dict[str, torch.Tensor]) -> dict[str, torch.Tensor]:
        try:
            return dict(zip(wanted, self._tape.values_of(list(wanted.values())))) if wanted else {}
        except Exception as error:
            raise RuntimeError(
                f"hfpatch: neither the checkpoint nor {self._name}._init_weights() gives a value to "
                f"{', '.join(wanted)}, and the constructor's cannot be worked out. Set it in _init_weights(). "
                + way_to_real_release(self.patch, "4.36.0")
            ) from error

    def finish(self) -> None:
        """Loading replaces each parameter, and so forgets which were one and which were frozen."""
        if self.model is None:
            return
        now = tensors_of(self.model)
        for every in self._names.values():
            names = [name for name in every if isinstance(now.get(name), torch.nn.Parameter) and not now[name].is_meta]
            names.sort(key=lambda name: name in self._marked)
            for name in names[1:]:
                weight, source = now[name], now[names[0]]
                is_alike = (weight.device, weight.dtype) == (source.device, source.dtype)
                if weight is not source and is_alike and (name in self._marked or torch.equal(weight, source)):
                    setattr(*place_of(self.model, name), source)
                    self.patch.fired()
        for name in self._frozen:
            if name in now and now[name].requires_grad:
                now[name].requires_grad_(False)
                self.patch.fired()


def _skip(function: Callable[..., Any], tensor: Any, *args: Any, **kwargs: Any) -> Any:
    if (loading := _current.get()) is not None:
        loading._tape.skip(function, tensor, *args, **kwargs)
    return tensor
