"""What works without the patches on loaded models and tokenizers works with them."""

import pytest
import torch

IDS = torch.tensor([[2, 3, 4]])
SIZES = {"vocab_size": 8, "hidden_size": 8, "num_attention_heads": 2, "num_hidden_layers": 1}


@pytest.mark.needs("frozen-weights-stay-frozen")
def test_checkpointed_layers_train_behind_frozen_embeddings(tmp_path):
    from transformers import BertConfig, BertForMaskedLM

    class Frozen(BertForMaskedLM):
        def __init__(self, config):
            super().__init__(config)
            self.bert.embeddings.requires_grad_(False)

    BertForMaskedLM(BertConfig(intermediate_size=8, **SIZES)).save_pretrained(tmp_path)
    model = Frozen.from_pretrained(tmp_path).train()
    model.gradient_checkpointing_enable()
    model(input_ids=IDS, labels=IDS).loss.backward()
    assert all(each.grad is None for each in model.bert.embeddings.parameters())
    assert all(each.grad is not None for each in model.bert.encoder.parameters())


@pytest.mark.needs("opt-scales-attention-once")
def test_opt_compiles_to_one_graph():
    from transformers import OPTConfig, OPTForCausalLM

    model = OPTForCausalLM(OPTConfig(ffn_dim=8, word_embed_proj_dim=8, init_std=1.0, **SIZES)).eval()
    compiled = torch.compile(model, backend="eager", fullgraph=True)
    for _ in range(12):  # more often than torch would compile it anew
        assert torch.allclose(compiled(IDS, use_cache=False).logits, model(IDS).logits)


@pytest.mark.needs("tokenizer-follows-its-file", "transformers >=5.27.0")
@pytest.mark.parametrize(("option", "text"), [({"do_lower_case": False}, "▁Te"), ({"keep_accents": True}, "▁té")])
def test_an_option_of_the_class_wins_over_the_file(option, text, tmp_path):
    from transformers import AlbertTokenizer

    pieces = ["<pad>", "<unk>", "[CLS]", "[SEP]", "[MASK]", *"▁Tteé\u0301"]
    AlbertTokenizer(vocab=[(each, -1.0) for each in pieces]).save_pretrained(tmp_path)
    assert "".join(AlbertTokenizer.from_pretrained(tmp_path, **option).tokenize("Té")) == text
