"""Each old argument is honoured, or refused by name."""

import pytest
import torch
import transformers
from transformers import HfArgumentParser, TrainingArguments

from tests.idioms import toys

pytestmark = pytest.mark.needs("transformers >=5.15.0")


@pytest.mark.parametrize(
    ("old", "name", "value"),
    [
        ({"warmup_ratio": 0.1, "warmup_steps": 7}, "warmup_steps", 7),
        ({"group_by_length": True}, "train_sampling_strategy", "group_by_length"),
        ({"per_gpu_eval_batch_size": 3}, "per_device_eval_batch_size", 3),
        ({"include_inputs_for_metrics": True}, "include_for_metrics", ["inputs"]),
        ({"push_to_hub_organization": "team"}, "hub_model_id", "team/out"),
        ({"overwrite_output_dir": True}, "overwrite_output_dir", True),
        ({"sharded_ddp": "", "past_index": -1, "no_cuda": False}, "use_cpu", False),
        ({"tpu_num_cores": 8, "jit_mode_eval": True, "tp_size": 1}, "tpu_num_cores", 8),
    ],
)
@pytest.mark.parametrize("way", ["keywords", "flags", "file"])
def test_it_has_its_old_meaning(old, name, value, way):
    given, parser = {"output_dir": "out", **old}, HfArgumentParser(TrainingArguments)
    if way == "keywords":
        arguments = TrainingArguments(**given)
    elif way == "flags":
        [arguments] = parser.parse_args_into_dataclasses([f"--{key}={each}" for key, each in given.items()])
    else:
        [arguments] = parser.parse_dict(given)
    assert getattr(arguments, name) == value


def test_values_that_go_into_a_config_and_a_whole_run_of_warmup():
    old = {"dispatch_batches": False, "warmup_ratio": 1.0, "fsdp_transformer_layer_cls_to_wrap": "Block"}
    arguments = TrainingArguments("out", **old, accelerator_config={"even_batches": False})
    assert (arguments.accelerator_config.dispatch_batches, arguments.accelerator_config.even_batches) == (False, False)
    assert "Block" in arguments.fsdp_config["transformer_layer_cls_to_wrap"]
    assert arguments.get_warmup_steps(1000) == 1000


def test_the_warmup_may_be_changed_afterwards():
    arguments = TrainingArguments("out", warmup_ratio=0.1)
    arguments.warmup_ratio = 0.2
    assert (arguments.get_warmup_steps(1000), arguments.to_dict()["warmup_steps"]) == (200, 0.2)
    arguments.warmup_steps = type(arguments.warmup_steps)(30)  # as a search for hyperparameters does it
    assert (arguments.warmup_steps, arguments.get_warmup_steps(1000)) == (30, 30)
    arguments.warmup_steps = 0
    assert arguments.get_warmup_steps(1000) == 200


@pytest.mark.parametrize("old", [{"sharded_ddp": "simple"}, {"past_index": 0}, {"half_precision_backend": "apex"}])
def test_a_feature_that_is_gone_is_refused(old):
    with pytest.raises(TypeError, match=f"{next(iter(old))}=.*cannot be honoured"):
        TrainingArguments("out", **old)


def test_a_mistyped_name_fails_as_before():
    with pytest.raises(TypeError, match="unexpected keyword argument 'evaluation_stratgy'"):
        transformers.Seq2SeqTrainingArguments("out", evaluation_stratgy="no")
    with pytest.raises(ValueError, match=r"\['--nonsense'\]"):
        HfArgumentParser(TrainingArguments).parse_args_into_dataclasses(["--warmup_ratio", "0.1", "--nonsense"])


def test_logging_dir_reaches_tensorboard():
    callback = object.__new__(transformers.integrations.TensorBoardCallback)
    callback._SummaryWriter, callback.logging_dir = dict, None
    arguments = TrainingArguments("out", logging_dir="logs")
    callback._init_summary_writer(arguments)
    assert callback.tb_writer == {"log_dir": "logs"}


def test_from_pretrained_quantizes_and_keeps_settings(tmp_path):
    toys.gpt2().save_pretrained(tmp_path)
    model = transformers.AutoModelForCausalLM.from_pretrained(tmp_path, max_length=3, use_auth_token=False)
    assert model.generate(torch.tensor([[5]])).shape == (1, 3)
    with pytest.raises(ImportError, match="bitsandbytes"):  # which this stack lacks
        transformers.AutoModelForCausalLM.from_pretrained(tmp_path, load_in_8bit=True)


@pytest.mark.needs("sentencepiece-needs-no-protobuf")
@pytest.mark.parametrize("data", [b"\n", b"\n\x05\n\x03a", b"\n\xff\xff"])
def test_a_damaged_sentencepiece_model_is_named(tmp_path, data):
    from transformers.convert_slow_tokenizer import SentencePieceExtractor

    (tmp_path / "tokenizer.model").write_bytes(data)
    with pytest.raises(ValueError, match="cut short"):
        SentencePieceExtractor(str(tmp_path / "tokenizer.model"))
