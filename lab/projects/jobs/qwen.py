"""LoRA through Trainer, with accumulation."""

import transformers
from accelerate.utils import DistributedType  # noqa: F401
from peft import LoraConfig, get_peft_model

from lab.projects.support import BRIEFLY, GPT2, examples, finish

tokenizer = transformers.AutoTokenizer.from_pretrained(GPT2, use_fast=False)
model = transformers.AutoModelForCausalLM.from_pretrained(GPT2)
model = get_peft_model(model, LoraConfig(r=2, target_modules=["c_attn"], task_type="CAUSAL_LM"))
arguments = transformers.TrainingArguments(**BRIEFLY, gradient_accumulation_steps=2)
trainer = transformers.Trainer(model=model, tokenizer=tokenizer, args=arguments, train_dataset=examples(tokenizer))
finish(trainer.train().training_loss)
