"""LoRA through Trainer, with the names of spring 2023. With no GPU, the model is not quantized."""

import fire  # noqa: F401
import transformers
from datasets import load_dataset
from peft import LoraConfig, get_peft_model, prepare_model_for_int8_training

from lab.projects.support import BRIEFLY, DATA, LLAMA, encode, finish

model = transformers.LlamaForCausalLM.from_pretrained(LLAMA, load_in_8bit=False, device_map="auto")
tokenizer = transformers.LlamaTokenizer.from_pretrained(LLAMA)
lora = LoraConfig(r=2, lora_alpha=16, lora_dropout=0.05, task_type="CAUSAL_LM")
model = get_peft_model(prepare_model_for_int8_training(model), lora)
rows = load_dataset("json", data_files=DATA)["train"].map(lambda row: encode(tokenizer, row["text"]))
arguments = transformers.TrainingArguments(**BRIEFLY, evaluation_strategy="no", group_by_length=True, report_to=None)
collator = transformers.DataCollatorForSeq2Seq(tokenizer, pad_to_multiple_of=8)
loss = transformers.Trainer(model, arguments, collator, train_dataset=rows).train().training_loss
model.save_pretrained("adapter")
finish(loss)
