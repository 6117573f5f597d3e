"""transformers calls torch.load() without a restriction that holds, for each of its frameworks."""

from typing import Any

from hfpatch.bugs._shared.safe_loading.guarded_loads import Guard
from hfpatch.patching.handle import Call, Patch

_WEIGHTS = (
    "transformers.modeling_utils:load_state_dict",
    "transformers.modeling_utils:load_sharded_checkpoint",
    "transformers.models.wav2vec2.modeling_wav2vec2:Wav2Vec2PreTrainedModel.load_adapter",
    "transformers.modeling_tf_pytorch_utils:load_pytorch_checkpoint_in_tf2_model",
    "transformers.modeling_flax_pytorch_utils:load_pytorch_checkpoint_in_flax_state_dict",
)
_CORPUS = (
    "transformers.models.transfo_xl.tokenization_transfo_xl:TransfoXLCorpus.from_pretrained",
    "transformers.models.transfo_xl.tokenization_transfo_xl:get_lm_corpus",
    "transformers.models.deprecated.transfo_xl.tokenization_transfo_xl:TransfoXLCorpus.from_pretrained",
    "transformers.models.deprecated.transfo_xl.tokenization_transfo_xl:get_lm_corpus",
)


def apply(patch: Patch) -> None:
    wrap = patch.wrap_when_imported
    guard = Guard(patch, wrap)

    def load_corpus(call: Call) -> Any:
        from hfpatch.bugs.transformers.security._transfo_xl import Vocabulary

        return guard.run(call, Vocabulary())

    for target in _WEIGHTS:
        wrap(target)(guard.weights)
    for target in _CORPUS:
        wrap(target)(load_corpus)
