"""Loads with a device map, prunes by magnitude, and measures the loss on a data file."""

import torch
from datasets import load_dataset
from transformers import AutoModelForCausalLM, AutoTokenizer

from lab.projects.support import DATA, LLAMA, finish

model = AutoModelForCausalLM.from_pretrained(LLAMA, low_cpu_mem_usage=True, device_map="auto")
tokenizer = AutoTokenizer.from_pretrained(LLAMA, use_fast=False)
texts = load_dataset("json", data_files={"train": DATA}, split="train")["text"]
tokens = tokenizer(" ".join(texts), return_tensors="pt").input_ids[:, :32]
with torch.no_grad():
    for layer in (each for each in model.model.layers.modules() if isinstance(each, torch.nn.Linear)):
        layer.weight[layer.weight.abs() < layer.weight.abs().median()] = 0
    finish(model(tokens, labels=tokens).loss)
