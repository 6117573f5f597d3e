"""Each function and method that hfpatch has written anew, on the same inputs as the original."""

import dataclasses
import importlib
import os

import torch
import transformers
from torch import nn


@dataclasses.dataclass
class Arguments(transformers.Seq2SeqTrainingArguments):
    more: int = 1


def _wave(*shape):
    return torch.arange(float(torch.Size(shape).numel())).mul(1.7).sin().view(shape)


def masks(start):
    from transformers.models.bart.modeling_bart import _expand_mask, _make_causal_mask
    from transformers.models.bloom import modeling_bloom as bloom

    mask, cpu = torch.tensor([[1, 1, 0], [0, 1, 1]]), torch.device("cpu")
    model = transformers.BertModel.from_pretrained(start / "bert")
    found = [
        _expand_mask(mask, torch.float16),
        _expand_mask(mask, torch.float32, 1),
        _make_causal_mask((2, 3), torch.float16, cpu, 2),
        bloom._expand_mask(mask, 2),
        bloom._make_causal_mask((2, 3), cpu, 2),
        model.get_extended_attention_mask(mask, (2, 3)),
        model.get_extended_attention_mask(mask[:, None].expand(2, 3, 3), (2, 3)),
        model.invert_attention_mask(mask),
        model.get_head_mask(torch.tensor([1, 0]), 3),
        model.get_head_mask(mask, 2, True),
        model.floating_point_ops({"input_ids": mask}),
    ]
    model.config.is_decoder = True
    return [*found, model.get_extended_attention_mask(mask, (2, 2))]


def modeling(start):
    from transformers import generation, pytorch_utils
    from transformers import modeling_utils as utils
    from transformers.models.roberta import modeling_roberta as roberta
    from transformers.utils.model_parallel_utils import assert_device_map, get_device_map

    layer = utils.Conv1D(4, 3)
    layer.weight.data, layer.bias.data = _wave(3, 4), _wave(4)
    heads, index = utils.find_pruneable_heads_and_indices([0, 3], 3, 2, {1})
    weights = {"a": torch.zeros(5), "b": torch.zeros(2), "c": torch.zeros(9)}
    shards, table = utils.shard_checkpoint({**weights, "tied": weights["a"]}, max_shard_size=30)
    linear = nn.Linear(2, 1)
    utils._load_state_dict_into_model(linear, {"x.weight": _wave(1, 2), "x.bias": _wave(1), "x.more": _wave(1)}, "x.")
    with utils.no_init_weights(_enable=True):
        half = nn.Linear(1, 1).half()
    return [
        [sorted(heads), index],
        [pytorch_utils.prune_layer(layer, torch.tensor([0, 2]), dim).state_dict() for dim in (None, 0)],
        [{name: list(shard) for name, shard in shards.items()}, table, list(utils.shard_checkpoint(weights, "1KB")[0])],
        [utils.dtype_byte_size(each) for each in (torch.bool, torch.bfloat16, torch.int64)],
        [str(utils.get_parameter_dtype(half)), str(utils.get_parameter_device(half)), linear.weight],
        [list(get_device_map(5, [0, 1]).items()), assert_device_map({0: [0], 1: [1]}, 2)],
        roberta.create_position_ids_from_input_ids(torch.tensor([[1, 5, 6, 1]]), 1, 2),
        [bool(generation.MaxNewTokensCriteria(1, new)(torch.ones(1, 3), None)) for new in (2, 3)],
        transformers.top_k_top_p_filtering(_wave(2, 8), top_k=5, top_p=0.7).clamp(min=-9),
        [type(transformers.AutoModelWithLMHead.from_pretrained(start / "bert")).__name__],
    ]


def optimizer(start):
    weight = nn.Parameter(_wave(4))
    adam = transformers.AdamW([weight], lr=0.1, weight_decay=0.1, eps=0.01, correct_bias=False)
    for _ in range(3):
        adam.zero_grad()
        weight.pow(2).sum().backward()
        adam.step()
    return [weight, adam.state_dict()["state"][0]]


def tokenizers(start):
    found = []
    for use_fast in (True, False):
        tokenizer = transformers.AutoTokenizer.from_pretrained(start / "bert", use_fast=use_fast)
        tokenizer.add_special_tokens({"additional_special_tokens": ["<e>"]})
        padded = {"max_length": 8, "pad_to_max_length": True, "truncation": True, "return_token_type_ids": True}
        with tokenizer.as_target_tokenizer():
            target = tokenizer("a b")
        found += [
            target["input_ids"],
            dict(tokenizer.encode_plus("a b", "c", **padded)),
            dict(tokenizer.batch_encode_plus(["a b", "c"], padding=True)),
            dict(tokenizer.batch_encode_plus([("a b", "c"), ("d", "e")], padding=True)),
            dict(tokenizer.prepare_for_model([5, 6, 7], [8], max_length=6, truncation=True)),
            tokenizer.build_inputs_with_special_tokens([5, 6], [7]),
            [tokenizer.batch_decode([5, 6]), len(tokenizer.all_special_tokens_extended)],
            tokenizer.create_token_type_ids_from_sequences([5, 6], [7]),
            [tokenizer.additional_special_tokens, tokenizer.additional_special_tokens_ids, str(tokenizer._pad_token)],
            list(transformers.TextDataset(tokenizer, str(start / "text.txt"), 6, True, cache_dir=os.curdir)),
            list(transformers.LineByLineTextDataset(tokenizer, str(start / "text.txt"), 6)),
        ]
    return found


def decoding(start):
    model = transformers.AutoModelForCausalLM.from_pretrained(start / "llama")
    prompt = torch.tensor([[1, 7, 9], [0, 1, 8]])
    inputs = {"attention_mask": (prompt > 0).long(), "pad_token_id": 0}
    criteria = transformers.StoppingCriteriaList([transformers.MaxLengthCriteria(9)])
    greedy = model.greedy_search(prompt, stopping_criteria=criteria, **inputs)
    narrow = transformers.LogitsProcessorList([transformers.TopKLogitsWarper(1)])
    ended = model.sample(prompt, None, criteria, narrow, eos_token_id=greedy[0, 4].item(), **inputs)
    past = model(prompt[:1], use_cache=True).past_key_values
    as_tuples = tuple((keys, values) for keys, values in past)
    return [greedy, ended, model(prompt[:1, :1], past_key_values=as_tuples).logits]


def beam_scorer(start):
    found = []
    for early, penalty in ((False, 1.0), (True, 0.5), ("never", 2.0)):
        scorer = transformers.BeamSearchScorer(2, 3, "cpu", penalty, early, num_beam_hyps_to_keep=2, max_length=9)
        tokens, scores = torch.tensor([[1], [3]]).repeat_interleave(3, 0), torch.tensor([0, -1e9, -1e9] * 2)
        while tokens.shape[1] < 9 and not scorer.is_done:
            steps = (_wave(7, 7) * 2)[(tokens.sum(1) + tokens.shape[1]) % 7].log_softmax(-1) * (1 + _wave(6, 1) / 99)
            best, places = (steps + scores[:, None]).view(2, -1).topk(6)
            chosen = scorer.process(tokens, best, places % 7, places // 7, pad_token_id=0, eos_token_id=2)
            scores = chosen["next_beam_scores"]
            tokens = torch.cat([tokens[chosen["next_beam_indices"]], chosen["next_beam_tokens"][:, None]], dim=1)
        final = scorer.finalize(tokens, scores, None, None, max_length=9, pad_token_id=0, eos_token_id=2)
        found.append([final["sequences"], final["sequence_scores"]])
    return found


def training(start):
    import accelerate
    from transformers.trainer_pt_utils import SequentialDistributedSampler

    arguments = Arguments("out", no_cuda=True, report_to=[], adafactor=True, save_safetensors=False, save_total_limit=1)
    model = transformers.AutoModelForMaskedLM.from_pretrained(start / "bert")
    trainer = transformers.Seq2SeqTrainer(model, arguments, tokenizer=None)
    for step in (2, 10):
        trainer.save_model(f"out/checkpoint-{step}")
    trainer._rotate_checkpoints(output_dir="out")
    model.save_pretrained("pickled", safe_serialization=False)
    accelerator = accelerate.Accelerator(cpu=True, split_batches=True)
    return [
        [arguments.optim.value, arguments.past_index, arguments.group_by_length],
        [trainer._sorted_checkpoints("out"), trainer.use_apex, trainer._nested_gather(torch.ones(1))],
        [sorted(each for each in os.listdir(name) if "model" in each) for name in ("out/checkpoint-10", "pickled")],
        transformers.AutoModelForMaskedLM.from_pretrained("pickled").bert.embeddings.word_embeddings.weight,
        [list(SequentialDistributedSampler(range(5), 2, rank, 2)) for rank in (0, 1)],
        [
            accelerator.use_fp16,
            accelerator.split_batches,
            accelerator.distributed_type == accelerate.DistributedType.TPU,
        ],
        [accelerate.utils.is_tpu_available(), transformers.is_torch_tpu_available(), transformers.is_tf_available()],
        importlib.import_module("peft.utils.config").PeftConfig.__name__,
    ]


def head_on_bert(start):
    """It calls init_weights() and not post_init(), and the checkpoint has none of its own weights."""

    class Tagger(transformers.BertPreTrainedModel):
        def __init__(self, config):
            super().__init__(config)
            self.bert = transformers.BertModel(config, add_pooling_layer=False)
            self.temperature = nn.Parameter(torch.full((1,), 0.07))
            self.classifier = nn.Linear(config.hidden_size, 2)
            self.init_weights()

    model = Tagger.from_pretrained(start / "bert")
    spread = model.classifier.weight.std().item()
    return [model.bert(torch.tensor([[2, 7, 3]]))[0], model.temperature, model.classifier.bias, 0.1 < spread < 0.6]
