"""Trainer: train with accumulation, evaluate and save, and then resume from inside the second epoch."""

from transformers import Trainer, set_seed

from tests.idioms.toys import arguments, gpt2, tokens
from tests.sharded import backends

_AUTO = ("train_batch_size", "train_micro_batch_size_per_gpu", "gradient_accumulation_steps", "gradient_clipping")


def train(backend, resume):
    if backend == "fsdp":
        wrapping = {"transformer_layer_cls_to_wrap": ["GPT2Block"], "sync_module_states": "false"}
        sharding = {"fsdp": "full_shard auto_wrap", "fsdp_config": wrapping}
    else:
        sharding = {"deepspeed": backends.deepspeed_config(backend, **dict.fromkeys(_AUTO, "auto"))}
    settings = arguments(
        num_train_epochs=2,
        gradient_accumulation_steps=2,
        save_steps=3,
        max_grad_norm=0.0,
        use_cpu=False,
        ddp_backend=None,
        **sharding,
    )
    set_seed(0)
    trainer = Trainer(gpt2(), settings, train_dataset=tokens(16), eval_dataset=tokens(5))
    trainer.train(resume)
    return {
        "engine": backends.engine_of(trainer.model_wrapped),
        "losses": [entry["loss"] for entry in trainer.state.log_history if "loss" in entry],
        "evaluation": trainer.evaluate()["eval_loss"],
        "weights": backends.local_weights(trainer.model_wrapped),
    }


def run(backend):
    backends.start(backend)
    return {"whole": train(backend, None), "resumed": train(backend, "out/checkpoint-3")}
