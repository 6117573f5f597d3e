"""One contrastive step of BERT, with dropout as the noise."""

import torch
from datasets import load_dataset
from transformers import BertModel, BertTokenizer, Trainer  # noqa: F401

from lab.projects.support import BERT, DATA, finish

torch.manual_seed(0)
model, tokenizer = BertModel.from_pretrained(BERT).train(), BertTokenizer.from_pretrained(BERT)
batch = tokenizer(load_dataset("json", data_files=DATA)["train"][:4]["text"], return_tensors="pt")
first, second = (torch.nn.functional.normalize(model(**batch).last_hidden_state[:, 0]) for _ in range(2))
loss = torch.nn.functional.cross_entropy(first @ second.T / 0.05, torch.arange(4))
loss.backward()
finish(loss)
