"""A loop of its own, which reads with datasets and logs to wandb."""

import datasets
import hydra  # noqa: F401
import tensor_parallel  # noqa: F401
import torch
import transformers
import wandb

from lab.projects.support import DATA, GPT2, encode, finish

wandb.init(project="lab")
tokenizer = transformers.AutoTokenizer.from_pretrained(GPT2)
policy = transformers.AutoModelForCausalLM.from_pretrained(GPT2, low_cpu_mem_usage=True)
optimizer = torch.optim.RMSprop(policy.parameters(), lr=1e-4)
texts = datasets.load_dataset("json", data_files=DATA, split="train")["text"]
chosen, rejected = (torch.tensor([encode(tokenizer, text)["input_ids"]]) for text in texts[:2])
loss = -torch.nn.functional.logsigmoid(policy(rejected, labels=rejected).loss - policy(chosen, labels=chosen).loss)
loss.backward()
optimizer.step()
wandb.log({"loss": loss.item()})
finish(loss)
