"""A model that is parallel by its own flags saves and resumes, with its optimizer."""

from tests import gpus

REACHES = ["resume-loads-optimizer-on-cpu"]
NEEDS = ["transformers <4.28.0"]
GPUS = 2


def run():
    def trainer():
        model = gpus.gpt2()
        model.parallelize({0: [0], 1: [1]})
        return gpus.trainer_for(model, output_dir="out", save_strategy="steps", save_steps=2, logging_dir="logs")

    trainer().train()
    resumed = trainer()
    resumed.train("out/checkpoint-2")
    return resumed.model
