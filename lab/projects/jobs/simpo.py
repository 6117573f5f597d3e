"""Trainer beside trl and wandb, with a base model's tokenizer, which has no chat template."""

import wandb  # noqa: F401
from huggingface_hub.utils._errors import RepositoryNotFoundError  # noqa: F401
from transformers import AutoModelForCausalLM, AutoTokenizer, Trainer, TrainingArguments
from trl.trainer.utils import disable_dropout_in_model

from lab.projects.support import BRIEFLY, LLAMA, examples, finish

tokenizer = AutoTokenizer.from_pretrained(LLAMA)
if tokenizer.chat_template is None and tokenizer.default_chat_template is None:
    tokenizer.chat_template = "{{ messages[0].content }}"
model = AutoModelForCausalLM.from_pretrained(LLAMA)
disable_dropout_in_model(model)
trainer = Trainer(model, TrainingArguments(**BRIEFLY), train_dataset=examples(tokenizer), tokenizer=tokenizer)
finish(trainer.train().training_loss)
