from transformers import WhisperConfig, WhisperModel

from hfpatch.bugs._shared.probing.folders import folder

EXPECTED = {"thawed": 0}


def probe() -> object:
    sizes = {
        f"{side}_{name}": 1 for side in ("encoder", "decoder") for name in ("layers", "ffn_dim", "attention_heads")
    }
    model = WhisperModel(WhisperConfig(**sizes, d_model=4, vocab_size=8, pad_token_id=0))
    model.save_pretrained(saved := folder())
    loaded = WhisperModel.from_pretrained(saved)
    return {
        "thawed": sum(
            new.requires_grad > old.requires_grad for old, new in zip(model.parameters(), loaded.parameters())
        )
    }
