"""A multilingual Marian model is told its target language at the start of the text."""

REACHES = ["marian-language-code-is-linear"]
NEEDS = ["marian-language-code-is-linear"]
MAY_HEAR = ["hfpatch.status() lists them"]  # as a library is first imported


def run():
    from transformers.models.marian.tokenization_marian import MarianTokenizer

    tokenizer = MarianTokenizer.__new__(MarianTokenizer)
    return [tokenizer.remove_language_code(text) for text in (">>de<< Hello", ">>de<< a >> b", "a\n>>x<< >>y<<")]
