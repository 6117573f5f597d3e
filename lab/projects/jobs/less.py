"""LoRA through Trainer. datasets and sentencepiece are not among the requirements."""

from datasets import load_dataset
from peft import LoraConfig, get_peft_model
from transformers import AutoModelForCausalLM, AutoTokenizer, DataCollatorForSeq2Seq, Trainer, TrainingArguments

from lab.projects.support import BRIEFLY, DATA, LLAMA, encode, finish

tokenizer = AutoTokenizer.from_pretrained(LLAMA)
model = get_peft_model(AutoModelForCausalLM.from_pretrained(LLAMA), LoraConfig(r=2, task_type="CAUSAL_LM"))
rows = load_dataset("json", data_files=DATA)["train"].map(lambda row: encode(tokenizer, row["text"]))
rows.set_format(type="pt")
collator = DataCollatorForSeq2Seq(tokenizer, padding="longest")
trainer = Trainer(model, TrainingArguments(**BRIEFLY), collator, train_dataset=rows, tokenizer=tokenizer)
finish(trainer.train().training_loss)
