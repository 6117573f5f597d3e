"""What people do with a device map, on two simulated GPUs. Each scenario is checked against the model in memory."""

import functools
import itertools
import signal
import tempfile

import torch
import transformers
from packaging.version import Version

from tests import gpus
from tests.stack.forks import FailedInFork, in_fork

EXPECTED = {}
IDS = torch.arange(3, 11).reshape(2, 4)
_SMALL = {"vocab_size": 32, "hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "pad_token_id": 0}
_WIDE = {**_SMALL, "intermediate_size": 32, "max_position_embeddings": 16}
SIZES = {
    "GPT2": {**_SMALL, "n_positions": 16, "tie_word_embeddings": True},
    "GPTJ": {**_SMALL, "n_positions": 16, "rotary_dim": 4},
    "OPT": {**_WIDE, "ffn_dim": 32},
    "Llama": _WIDE,
    "Bert": _WIDE,
    "DistilBert": {**_SMALL, "hidden_dim": 32, "max_position_embeddings": 16},
    "T5": {"vocab_size": 32, "d_model": 16, "d_ff": 32, "d_kv": 8, "num_layers": 2, "decoder_start_token_id": 0},
}
_SAVES_TIED_SAFETENSORS = Version(transformers.__version__) >= Version("4.28")
_NEED_OTHER_INPUTS = ("BertLMHeadModel", "T5ForTokenClassification", "T5ForSequenceClassification")
TARGETS = {
    "ForSequenceClassification": {"labels": torch.tensor([0, 1])},
    "ForQuestionAnswering": {"start_positions": torch.tensor([0, 1]), "end_positions": torch.tensor([2, 3])},
}


@functools.lru_cache(maxsize=None)
def _family(name):
    return max((each for each in SIZES if name.startswith(each)), key=len)


def saved(name, **options):
    torch.manual_seed(0)
    cls, folder = getattr(transformers, name), tempfile.mkdtemp()
    model = cls(cls.config_class(**SIZES[_family(name)])).eval()
    model.save_pretrained(folder, **options)
    return model, folder


def spread(model, first, last):
    """The first block, and all before it, on `first`; the rest on `last`. Tied weights stay together."""
    blocks = [name for name, module in model.named_modules() if isinstance(module, torch.nn.ModuleList)]
    blocks = [f"{name}.{n}" for name in blocks for n in (0, 1) if not any(name.startswith(f"{b}.") for b in blocks)]
    places, of_tensor, device = {}, {}, first
    for name, module in model.named_modules(remove_duplicate=False):
        is_whole = (
            name in blocks or type(module).__name__.endswith(("Embeddings", "MLMHead")) or not list(module.children())
        )
        if name and is_whole and not any(name.startswith(f"{each}.") for each in places):
            device = last if name == blocks[1] else device
            places[name] = next((of_tensor[each] for each in module.parameters() if each in of_tensor), device)
            of_tensor.update(dict.fromkeys(module.parameters(), places[name]))
    return places


def output(model, device, **more):
    inputs = {"input_ids": IDS, "attention_mask": torch.ones_like(IDS), **more}
    inputs.update({"decoder_input_ids": IDS} if model.config.is_encoder_decoder else {})
    with torch.no_grad():
        return model(**{name: value.to(device) for name, value in inputs.items()})[0].float().cpu()


def same(found, expected):
    assert torch.allclose(found, expected, atol=1e-4), "another result"


def loss(name, last=1, inputs=0):
    model, folder = saved(name)
    targets = next((each for ending, each in TARGETS.items() if name.endswith(ending)), {"labels": IDS % 2})
    placed = type(model).from_pretrained(folder, device_map=spread(model, 0, last))
    same(output(placed, inputs, **targets), output(model, "cpu", **targets))


def auto(name, last=1):
    if last == "cpu":  # by default, a model that names no blocks is not offloaded
        import hfpatch  # not at the top: the no-harm tests use this module without it

        hfpatch.activate(enable="device-map-auto-takes-any-model")
    model, folder = saved(name)
    size = sum(each.numel() * 4 for each in model.parameters())
    placed = type(model).from_pretrained(
        folder, device_map="sequential", max_memory={0: int(0.9 * size), last: 9 * size}
    )
    same(output(placed, 0), output(model, "cpu"))


def load(name, first, last, files, as_base=False, **options):
    model, folder = saved(
        name, safe_serialization="safetensors" in files, max_shard_size=9000 if "shards" in files else "1GB"
    )
    model = model.base_model if as_base else model
    device_map = {"": first} if first == last else spread(model, first, last)
    placed = type(model).from_pretrained(folder, device_map=device_map, offload_folder=tempfile.mkdtemp(), **options)
    same(output(placed, 0 if first == 0 else "cpu"), output(model, "cpu"))


def generate(name):
    model, folder = saved(name)
    placed = type(model).from_pretrained(folder, device_map=spread(model, 0, 1))
    for beams in (1, 2):
        found, expected = (
            each.generate(IDS.to(device), max_new_tokens=3, num_beams=beams, pad_token_id=0)
            for each, device in ((placed, 0), (model, "cpu"))
        )
        assert found.tolist() == expected.tolist(), "other tokens"


def resize(name):
    model, folder = saved(name)
    placed = type(model).from_pretrained(folder, device_map=spread(model, 0, 1))
    placed.resize_token_embeddings(40)
    same(output(placed, 0)[..., :32], output(model, "cpu"))


def save(name, last, safe):
    model, folder = saved(name)
    placed = type(model).from_pretrained(folder, device_map=spread(model, 0, last), offload_folder=tempfile.mkdtemp())
    placed.save_pretrained(folder := tempfile.mkdtemp(), safe_serialization=safe)
    same(output(type(model).from_pretrained(folder), "cpu"), output(model, "cpu"))


def train(name, first, last, action):
    model, folder = saved(name)
    device_map = None if first is None else spread(model, first, last)
    placed = type(model).from_pretrained(folder, device_map=device_map)
    settings = {"bf16_full_eval": action == "full eval", "save_strategy": "steps", "save_steps": 2}
    trainer = gpus.trainer_for(placed, **settings)
    trainer.model_accepts_loss_kwargs = "Llama" in name and hasattr(trainer, "get_batch_samples")
    if action == "full eval":
        assert trainer.evaluate()["eval_loss"] > 0
    else:
        assert trainer.train().global_step == gpus.STEPS


def _scenarios():
    heads = (
        "ForCausalLM",
        "LMHeadModel",
        "ForMaskedLM",
        "ForConditionalGeneration",
        "ForTokenClassification",
        *TARGETS,
    )
    models = [family + head for family in SIZES for head in heads if family + head not in _NEED_OTHER_INPUTS]
    yield from ((loss, name, {}) for name in models)
    yield from ((loss, name, {"last": "cpu", "inputs": "cpu"}) for name in ("GPTJForCausalLM", "BertForMaskedLM"))
    yield from (
        (auto, name, {"last": last})
        for last in (1, "cpu")
        for name in ("BertModel", "BertForMaskedLM", "DistilBertForSequenceClassification")
    )
    for name in ("GPT2LMHeadModel", "LlamaForCausalLM", "T5ForConditionalGeneration"):
        yield from ((each, name, {}) for each in (generate, resize))
        for (first, last), files in itertools.product(
            ((0, "cpu"), (0, "disk"), ("cpu", "disk")), ("bin", "safetensors shards")
        ):
            yield load, name, {"first": first, "last": last, "files": files}
        for last, safe in ((1, True), ("cpu", False), ("disk", True)):
            yield save, name, {"last": last, "safe": safe}
    for name, files in itertools.product(
        ("GPT2LMHeadModel", "LlamaForCausalLM"), ("bin", "safetensors", "safetensors shards")
    ):
        yield load, name, {"first": 0, "last": "disk", "files": files, "as_base": True}
        yield load, name, {"first": 0, "last": "cpu", "files": files, "offload_state_dict": True}
    for first, last in ((0, 1), (1, 1), (None, None)):
        for action in ("train", "full eval"):
            yield train, "LlamaForCausalLM", {"first": first, "last": last, "action": action}


def _on_gpus(function, name, options):
    gpus.use_two()
    function(name, **options)


def cases():
    found = {}
    for function, name, options in _scenarios():
        is_safe = options.get("safe") or "safetensors" in options.get("files", "")
        if hasattr(transformers, name) and (_SAVES_TIED_SAFETENSORS or not is_safe):
            label = " ".join(map(str, (function.__name__, name, *options.values())))
            found[label] = functools.partial(_on_gpus, function, name, options)
    return found


def probe():
    """The last line of each scenario's error."""
    signal.alarm(0)  # each fork has a limit of its own
    failures = {}
    for name, case in cases().items():
        try:
            in_fork(case)
        except FailedInFork as failure:
            failures[name] = str(failure).strip().splitlines()[-1][:200]
    return failures
