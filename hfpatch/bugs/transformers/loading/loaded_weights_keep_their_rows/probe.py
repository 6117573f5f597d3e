from transformers import FunnelConfig, FunnelModel

from hfpatch.bugs._shared.probing.models import folder

EXPECTED = [1.0] * 4


def probe() -> object:
    sizes = {"d_model": 4, "n_head": 1, "d_head": 4, "d_inner": 4, "block_sizes": [1], "num_decoder_layers": 1}
    model = FunnelModel(FunnelConfig(**sizes, vocab_size=4, pad_token_id=0))
    model.embeddings.word_embeddings.weight.data.fill_(1)
    model.save_pretrained(saved := folder())
    return FunnelModel.from_pretrained(saved).embeddings.word_embeddings.weight[0].tolist()
