from transformers import FunnelConfig, FunnelModel

from hfpatch.bugs._shared.probing.folders import folder
from hfpatch.bugs.transformers._version import RELEASE

EXPECTED = [1.0] * 4


def probe() -> object:
    sizes = {"d_model": 4, "n_head": 1, "d_head": 4, "d_inner": 4, "block_sizes": [1], "num_decoder_layers": 1}
    padding = 0 if RELEASE >= (4, 46) else None  # until then this model cannot have one
    model = FunnelModel(FunnelConfig(**sizes, vocab_size=4, pad_token_id=padding))
    model.embeddings.word_embeddings.weight.data.fill_(1)
    model.save_pretrained(saved := folder())
    return FunnelModel.from_pretrained(saved).embeddings.word_embeddings.weight[0].tolist()
