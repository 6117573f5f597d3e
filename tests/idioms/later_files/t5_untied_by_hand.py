"""Flan-T5 wrote nonsense, so the script passes tie_word_embeddings=False."""

from transformers import AutoModelForSeq2SeqLM

from tests.idioms.later_files._files import IDS, rewrite, saved

REACHES = ["t5-reads-later-tying"]


def run():
    saved("t5", AutoModelForSeq2SeqLM, d_kv=4, d_ff=8, num_layers=1, tie_word_embeddings=False)
    rewrite("model/config.json", tie_word_embeddings=True, scale_decoder_outputs=False, transformers_version="5.2.0")
    model = AutoModelForSeq2SeqLM.from_pretrained("model", tie_word_embeddings=False)
    return model, model(IDS, decoder_input_ids=IDS).logits
