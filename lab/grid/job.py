"""A fine-tune as the pinned projects write it: load, LoRA through a Trainer subclass, evaluate, save, resume, generate.

It knows nothing of hfpatch. Its numbers come from its own generators, so every stack should give the same ones.
`python -m lab.grid.job [MODEL]` runs it in any environment, on a tiny Llama or on the model named.
"""

from __future__ import annotations

import json
import sys
import tempfile
import traceback
from typing import Any, Iterator

STEPS = 4


def run(model_name: str = "") -> dict[str, Any]:
    """The numbers of each stage. If one fails, those of the stages before it, and `error`."""
    numbers: dict[str, Any] = {}
    try:
        with tempfile.TemporaryDirectory() as folder:
            for stage, found in _stages(folder, model_name):
                numbers[stage] = found
    except Exception as error:
        traceback.print_exc()
        numbers["error"] = f"{type(error).__name__}: {' '.join(str(error).split())}"
    return numbers


def _stages(folder: str, model_name: str) -> Iterator[tuple[str, list[float]]]:
    import torch
    import transformers
    from transformers import AutoModelForCausalLM, Trainer, TrainerCallback, TrainingArguments

    # isort: split
    from peft import LoraConfig, PeftModel, get_peft_model

    yield "import", []

    def fill(model: Any, part_of_name: str = "") -> Any:
        generator = torch.Generator().manual_seed(0)
        for name, parameter in sorted(model.named_parameters()):
            if part_of_name in name:
                parameter.data.copy_(
                    (torch.rand(parameter.shape, generator=generator) - 0.5) * (0.1 if model_name else 1)
                )
        return model

    def adapter_of(model: Any) -> list[float]:
        weights = [each for name, each in sorted(model.named_parameters()) if "lora_" in name]
        return [number for each in weights for number in each.flatten()[:8].tolist()]

    class Recipe(Trainer):
        def _get_train_sampler(self, *args: Any) -> Any:
            return torch.utils.data.SequentialSampler(self.train_dataset)

        def compute_loss(self, model: Any, inputs: Any, return_outputs: bool = False, **kwargs: Any) -> Any:
            if model.training:  # noise, so that a resume needs the random state
                inputs["input_ids"] = inputs["input_ids"].masked_fill(torch.rand(2, 8).to(self.args.device) < 0.25, 3)
            outputs = model(**inputs)
            return (outputs.loss, outputs) if return_outputs else outputs.loss

    class SeedNoise(TrainerCallback):
        def on_step_begin(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
            if state.global_step == 0:  # releases differ in how many random numbers they draw before it
                torch.manual_seed(1)

    base = model_name or f"{folder}/base"
    if not model_name:
        sizes = {"hidden_size": 8, "intermediate_size": 8, "vocab_size": 32, "max_position_embeddings": 16}
        config = transformers.LlamaConfig(num_hidden_layers=1, num_attention_heads=2, **sizes)
        fill(AutoModelForCausalLM.from_config(config)).save_pretrained(base)
    tokens = torch.randint(3, 32, (2 * STEPS, 8), generator=torch.Generator().manual_seed(0))
    rows = [{"input_ids": each, "attention_mask": torch.ones_like(each), "labels": each} for each in tokens]

    def new_trainer(output: str) -> Any:
        targets = None if model_name else ["q_proj", "v_proj"]
        lora = LoraConfig(task_type="CAUSAL_LM", r=2, lora_alpha=8, lora_dropout=0.0, target_modules=targets)
        model = fill(get_peft_model(AutoModelForCausalLM.from_pretrained(base), lora), "lora_A")
        for module in model.modules():
            if isinstance(module, torch.nn.Dropout):
                module.p = 0.0  # its masks differ between builds of torch
        args = TrainingArguments(
            f"{folder}/{output}",
            max_steps=STEPS,
            save_steps=STEPS // 2,
            logging_steps=1,
            per_device_train_batch_size=2,
            learning_rate=0.01,
            optim="adamw_torch",
            label_names=["labels"],
            remove_unused_columns=False,
            report_to=[],
            disable_tqdm=True,
        )
        return Recipe(model=model, args=args, train_dataset=rows, eval_dataset=rows[:4], callbacks=[SeedNoise()])

    trainer = new_trainer("run")
    yield "load", []
    loss = trainer.train().training_loss
    yield "train", [loss, *adapter_of(trainer.model)]
    yield "evaluate", [trainer.evaluate()["eval_loss"]]
    trainer.model.save_pretrained(f"{folder}/adapter")
    saved = PeftModel.from_pretrained(AutoModelForCausalLM.from_pretrained(base), f"{folder}/adapter").eval()
    yield "save", adapter_of(saved)
    prompt = {"input_ids": tokens[:1], "attention_mask": torch.ones_like(tokens[:1])}
    yield "generate", saved.generate(**prompt, max_new_tokens=4, do_sample=False, pad_token_id=0)[0].tolist()
    # Last, since some releases refuse it on purpose.
    trainer = new_trainer("resumed")
    trainer.train(resume_from_checkpoint=f"{folder}/run/checkpoint-{STEPS // 2}")
    yield "resume", adapter_of(trainer.model)


def differences(found: dict[str, Any], reference: dict[str, Any], rounding: float = 1e-4) -> list[str]:
    """The stages that both have reached, with other numbers."""
    return [
        stage
        for stage in found
        if stage in reference
        and stage != "error"
        and not (
            len(found[stage]) == len(reference[stage])
            and all(abs(ours - theirs) <= rounding for ours, theirs in zip(found[stage], reference[stage]))
        )
    ]


# The lab's workers run it as they run a probe.
probe, EXPECTED = run, None

if __name__ == "__main__":
    result = run(*sys.argv[1:])
    print(json.dumps(result))
    sys.exit("error" in result)
