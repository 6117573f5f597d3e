"""Most adapters of 2023 were published as adapter_model.bin."""

from peft import LoraConfig, PeftModel, get_peft_model

from tests.idioms.toys import gpt2

REACHES = ["adapter-runs-no-code"]
NEEDS = ["peft >=0.4.0"]


def run():
    config = LoraConfig(task_type="CAUSAL_LM", r=2, target_modules=["c_attn"], fan_in_fan_out=True)
    get_peft_model(gpt2(), config).save_pretrained("adapter", safe_serialization=False)
    return PeftModel.from_pretrained(gpt2(), "adapter")
