import pytest
import torch
from transformers import PretrainedConfig, PreTrainedModel


class Swallowing(PreTrainedModel):
    config_class = PretrainedConfig

    def __init__(self, config, **kwargs):
        super().__init__(config)
        self.layer = torch.nn.Linear(1, 1)


@pytest.mark.needs("from-pretrained-takes-dtype")
def test_dtype_counts_where_the_constructor_never_reads_its_kwargs(tmp_path):
    Swallowing(PretrainedConfig()).save_pretrained(tmp_path)
    assert Swallowing.from_pretrained(tmp_path, dtype=torch.bfloat16).dtype is torch.bfloat16
