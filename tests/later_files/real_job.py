"""real_job.py FOLDER [TARGET] prints a model's perplexity and text. With a target, it saves the model there first."""

import json
import sys

import torch
import transformers

TEXT = "The train to the coast leaves every hour, and the journey takes about forty minutes if the weather is good."


def main(folder, target=None):
    is_seq2seq = transformers.AutoConfig.from_pretrained(folder).is_encoder_decoder
    auto = transformers.AutoModelForSeq2SeqLM if is_seq2seq else transformers.AutoModelForCausalLM
    for each in (auto, transformers.AutoTokenizer) if target else ():
        each.from_pretrained(folder).save_pretrained(target)
    tokenizer = transformers.AutoTokenizer.from_pretrained(target or folder)
    model = auto.from_pretrained(target or folder, torch_dtype=torch.float32)
    inputs = tokenizer(f"translate English to German: {TEXT}" if is_seq2seq else TEXT, return_tensors="pt")
    found = {"text": tokenizer.decode(model.generate(**inputs, max_new_tokens=20)[0], skip_special_tokens=True)}
    if not is_seq2seq:
        found["perplexity"] = model(**inputs, labels=inputs["input_ids"]).loss.exp().item()
    print(json.dumps(found))


if __name__ == "__main__":
    main(*sys.argv[1:])
