"""Trains distilgpt2 with a large batch, with accumulation, and with accumulation and hfpatch. Draws the losses.

    python -m lab.pages.accumulation_plot

Run it from the checkout, in an environment with torch, matplotlib and an affected release of transformers.
"""

from __future__ import annotations

import tempfile
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib
import torch
import transformers
from matplotlib.figure import Figure

import hfpatch
from lab.pages.charts import SVG_STYLE

CHECKOUT = Path(__file__).resolve().parents[2]
MODEL, STEPS, ACCUMULATED, LONGEST = "distilbert/distilgpt2", 20, 4, 64


class Run(NamedTuple):
    losses: list[float]
    first_gradient: torch.Tensor


class Recording(transformers.Trainer):
    """The log itself is rounded to four decimals."""

    totals: list[float]

    def log(self, logs: dict[str, float], *args: Any) -> None:
        if "loss" in logs:
            self.totals.append(self._total_loss_scalar)


def train(batch: int) -> Run:
    tokenizer = transformers.AutoTokenizer.from_pretrained(MODEL)
    tokenizer.pad_token = tokenizer.eos_token
    # The licence's headings and sentences: real text of very uneven lengths.
    texts = " ".join((CHECKOUT / "LICENSE").read_text().split()).split(". ")
    rows = [tokenizer(text, truncation=True, max_length=LONGEST) for text in texts]
    rows = [row for row in rows if len(row["input_ids"]) > 1]
    model = transformers.AutoModelForCausalLM.from_pretrained(MODEL, resid_pdrop=0.0, embd_pdrop=0.0, attn_pdrop=0.0)
    gradients: list[torch.Tensor] = []

    class Watching(torch.optim.AdamW):
        def step(self, closure: Any = None) -> Any:
            if not gradients:
                gradients.append(torch.cat([each.grad.flatten() for each in model.parameters()]))
            return super().step(closure)

    with tempfile.TemporaryDirectory() as folder:
        args = transformers.TrainingArguments(
            folder,
            max_steps=STEPS,
            per_device_train_batch_size=batch,
            gradient_accumulation_steps=ACCUMULATED // batch,
            max_grad_norm=0,
            logging_steps=1,
            save_strategy="no",
            report_to=[],
            disable_tqdm=True,
        )
        trainer = Recording(
            model,
            args,
            data_collator=transformers.DataCollatorForLanguageModeling(tokenizer, mlm=False),
            train_dataset=(rows * STEPS)[: STEPS * ACCUMULATED],
            optimizers=(Watching(model.parameters(), lr=5e-5), None),
        )
        trainer.totals = [0.0]
        trainer.train()
    return Run([after - before for before, after in zip(trainer.totals, trainer.totals[1:])], gradients[0])


def draw(large: Run, accumulated: Run, patched: Run, file: Path) -> None:
    steps = range(1, STEPS + 1)
    with matplotlib.rc_context({**SVG_STYLE, "font.size": 10}):
        figure = Figure((7.5, 4.2), layout="constrained")
        axes = figure.subplots()
        axes.plot(steps, large.losses, color="#afb8c1", linewidth=6, label=f"one batch of {ACCUMULATED}")
        axes.plot(steps, accumulated.losses, "--", color="#d95f02", label=f"{ACCUMULATED} batches of 1")
        axes.plot(steps, patched.losses, color="#0550ae", label=f"{ACCUMULATED} batches of 1, with hfpatch")
        axes.set(xlabel="optimizer step", ylabel="logged loss", xticks=[1, *steps[4::5]])
        axes.set_title(f"distilgpt2 on transformers {transformers.__version__}", loc="left", fontweight="bold")
        axes.grid(axis="y", color="#d8dee4")
        axes.legend()
        figure.savefig(file, metadata={"Date": None, "Creator": None})


def main() -> None:
    large, accumulated = train(ACCUMULATED), train(1)
    hfpatch.activate(enable="accumulation-matches-large-batch", strict=True)
    patched = train(1)
    for label, run in (("without hfpatch", accumulated), ("with hfpatch", patched)):
        gradient = (run.first_gradient - large.first_gradient).double().norm() / large.first_gradient.double().norm()
        losses = [abs(ours / theirs - 1) for ours, theirs in zip(run.losses, large.losses)]
        print(f"{label}: first gradient {gradient:.1e}, first loss {losses[0]:.1e}, worst loss {max(losses):.1e}")
    draw(large, accumulated, patched, CHECKOUT / "docs" / "accumulation.svg")


if __name__ == "__main__":
    main()
