"""LoRA through a subclass of Trainer that has a sampler of its own."""

from typing import Any

import torch
import transformers
from peft import LoraConfig, get_peft_model

from lab.projects.support import BRIEFLY, LLAMA, examples, finish


class InOrder(transformers.Trainer):
    def _get_train_sampler(self) -> Any:
        return torch.utils.data.SequentialSampler(self.train_dataset)


tokenizer = transformers.AutoTokenizer.from_pretrained(LLAMA, use_fast=False)
model = get_peft_model(transformers.LlamaForCausalLM.from_pretrained(LLAMA), LoraConfig(r=2, task_type="CAUSAL_LM"))
arguments = transformers.TrainingArguments(**BRIEFLY, evaluation_strategy="no")
finish(InOrder(model, arguments, train_dataset=examples(tokenizer), tokenizer=tokenizer).train().training_loss)
