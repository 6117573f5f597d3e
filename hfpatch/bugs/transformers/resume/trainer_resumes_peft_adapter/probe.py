import tempfile
from pathlib import Path

import torch
from peft import LoraConfig, get_peft_model
from transformers import GPT2Config, GPT2LMHeadModel, Trainer, TrainingArguments

EXPECTED = True


def new_trainer() -> Trainer:
    torch.manual_seed(0)
    sizes = {"vocab_size": 4, "n_positions": 4, "n_embd": 4, "n_layer": 1, "n_head": 1}
    base = GPT2LMHeadModel(GPT2Config(**sizes, resid_pdrop=0, embd_pdrop=0, attn_pdrop=0))
    lora = LoraConfig(task_type="CAUSAL_LM", r=1, lora_alpha=1, lora_dropout=0.0, fan_in_fan_out=True)
    args = TrainingArguments(tempfile.mkdtemp(), max_steps=2, save_steps=1, report_to=[], optim="adamw_torch")
    rows = [{"input_ids": [0, 1, 2], "labels": [0, 1, 2]}] * 16
    return Trainer(model=get_peft_model(base, lora), args=args, train_dataset=rows)


def probe() -> bool:
    straight, resumed = new_trainer(), new_trainer()
    straight.train()
    checkpoint = Path(straight.args.output_dir, "checkpoint-1")
    (checkpoint / "rng_state.pth").unlink()  # loading that is another bug's matter
    resumed.train(resume_from_checkpoint=str(checkpoint))
    return all(map(torch.equal, straight.model.parameters(), resumed.model.parameters()))
