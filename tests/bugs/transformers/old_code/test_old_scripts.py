"""What an old script asks for is done, also where transformers would ignore it."""

import copy
import dataclasses
import http.server
import json
import os
import pickle
import re
import subprocess
import sys
import threading
from unittest import mock

import pytest
import torch
import transformers
from accelerate import Accelerator
from transformers import HfArgumentParser, Trainer, TrainingArguments

import hfpatch
from tests.idioms import toys
from tests.stack.forks import on_two_ranks

newest = pytest.mark.needs("transformers >=5.15.0")
BERT = {"vocab_size": 32, "hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 8}


class Line(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.weight = torch.nn.Parameter(torch.zeros(1))

    def forward(self, x, labels, **kwargs):
        return {"loss": (self.weight * x - labels).pow(2).mean()}


class Counting(Line):
    def forward(self, x, labels, **kwargs):
        return {"loss": (self.weight * x - labels).pow(2).sum() / kwargs["num_items_in_batch"]}


class Dividing(Line):
    accumulation_steps = 8

    def forward(self, x, labels, **kwargs):
        return {"loss": (self.weight * x - labels).pow(2).mean() / self.accumulation_steps}


ONE_STEP = {"max_steps": 1, "max_grad_norm": 0, "optim": "sgd", "learning_rate": 0.1, "report_to": []}
EIGHT = {**ONE_STEP, "per_device_train_batch_size": 1, "gradient_accumulation_steps": 8, "save_strategy": "no"}


@newest
@pytest.mark.parametrize("cls", [Line, Counting, Dividing])
@pytest.mark.parametrize("sign", ["argument", "file", "tokenizer", "written_for"])
def test_the_gradient_of_an_old_script_is_the_mean(tmp_path, cls, sign):
    hfpatch.activate(written_for="transformers==4.37" * (sign == "written_for"), strict=True)
    given = {
        "output_dir": str(tmp_path),
        **EIGHT,
        **({"evaluation_strategy": "no"} if sign in ("argument", "file") else {}),
    }
    arguments = (
        HfArgumentParser(TrainingArguments).parse_dict(given)[0] if sign == "file" else TrainingArguments(**given)
    )
    more = {"tokenizer": None} if sign == "tokenizer" else {}
    trainer = Trainer(model := cls(), arguments, train_dataset=[{"x": 1.0, "labels": 1.0}] * 8, **more)
    assert (trainer.train().training_loss, model.weight.item()) == pytest.approx((1.0, 0.2))


class Accumulating(Line):
    def forward(self, x, labels, **kwargs):
        accumulated = (self.weight * x - labels).pow(2).mean()
        return {"loss": accumulated}


class Willing(Line):
    def forward(self, x, labels, **kwargs):
        return {"loss": (self.weight * x - labels).pow(2).sum() / kwargs.get("num_items_in_batch", len(x))}


class HandingOn(Willing):
    def forward(self, x, labels, **kwargs):
        return super().forward(x, labels, **kwargs)


class Logging(Trainer):
    def compute_loss(self, model, inputs, **kwargs):
        self.is_boundary = self.state.global_step % self.args.gradient_accumulation_steps == 0
        return model(**inputs)["loss"]


class Dropping(Trainer):
    def compute_loss(self, model, inputs, return_outputs=False, **kwargs):
        return super().compute_loss(model, inputs, return_outputs)


class Scaling(Trainer):
    def compute_loss(self, model, inputs, **kwargs):
        steps = self.args.gradient_accumulation_steps
        return model(**inputs)["loss"] / steps


class Inheriting(Scaling):
    def compute_loss(self, model, inputs, **kwargs):
        return super().compute_loss(model, inputs)


class Helped(Trainer):
    def compute_loss(self, model, inputs, **kwargs):
        return self.scaled(model(**inputs)["loss"])

    def scaled(self, loss):
        return loss / self.args.gradient_accumulation_steps


class Noting(Trainer):
    def compute_loss(self, model, inputs, **kwargs):
        loss = model(**inputs)["loss"]
        self.note(loss)
        self.last = loss.item() / self.args.gradient_accumulation_steps
        return loss

    def note(self, loss):
        self.noted = loss / self.args.gradient_accumulation_steps


class Summing(Trainer):
    def compute_loss(self, model, inputs, num_items_in_batch=None):
        return model(**inputs)["loss"] / num_items_in_batch


class SummingAbove(Summing):
    def compute_loss(self, model, inputs, num_items_in_batch=None):
        return super().compute_loss(model, inputs, num_items_in_batch)


class SummingInTraining(Trainer):
    def compute_loss(self, model, inputs, num_items_in_batch=None):
        return model(**inputs)["loss"] / num_items_in_batch if model.training else self.usual(model, inputs)

    def usual(self, model, inputs):
        return super().compute_loss(model, inputs)


class CountingAbove(Counting):
    def forward(self, x, labels, **kwargs):
        return super().forward(x, labels, **kwargs)


class WithItsOwnLoss(Willing):
    def forward(self, x, labels, **kwargs):
        super().forward(x, labels, **kwargs)
        return {"loss": (self.weight * x - labels).pow(2).mean()}


@newest
@pytest.mark.parametrize(
    ("trainer", "cls"),
    [
        *((Trainer, cls) for cls in (Accumulating, CountingAbove, WithItsOwnLoss)),
        *(
            (trainer, Line)
            for trainer in (Logging, Scaling, Inheriting, Helped, Noting, SummingAbove, SummingInTraining)
        ),
        (Dropping, Willing),
    ],
)
def test_only_code_that_really_divides_is_left_alone(tmp_path, trainer, cls):
    arguments = TrainingArguments(tmp_path, **EIGHT, evaluation_strategy="no")
    trainer(model := cls(), arguments, train_dataset=[{"x": 1.0, "labels": 1.0}] * 8).train()
    assert model.weight.item() == pytest.approx(0.2)


@newest
def test_a_redeclared_field_does_not_take_the_count_from_a_model_that_hands_it_on(tmp_path):
    @dataclasses.dataclass
    class Logged(TrainingArguments):
        logging_dir: str = "logs"

    assert Trainer(HandingOn(), Logged(tmp_path)).model_accepts_loss_kwargs
    assert not Trainer(Line(), Logged(tmp_path)).model_accepts_loss_kwargs


@newest
def test_so_is_that_of_the_librarys_classifier(tmp_path):
    def loss(**settings):
        torch.manual_seed(0)
        config = transformers.BertConfig(**BERT, hidden_dropout_prob=0.0, attention_probs_dropout_prob=0.0)
        rows = [{**row, "labels": 1} for row in toys.tokens(8)]
        arguments = TrainingArguments(tmp_path, **settings, evaluation_strategy="no")
        return Trainer(transformers.BertForSequenceClassification(config), arguments, None, rows).train().training_loss

    assert loss(**EIGHT) == pytest.approx(loss(**ONE_STEP, per_device_train_batch_size=8))


@newest
@pytest.mark.parametrize(("old", "expected"), [({}, []), ({"evaluation_strategy": "no"}, ["tensorboard"])])
def test_report_to_none_means_all_only_in_old_code(old, expected):
    arguments = TrainingArguments("out", report_to=None, **old)
    available = mock.patch("transformers.integrations.get_available_reporting_integrations", lambda: ["tensorboard"])
    with available, mock.patch("transformers.trainer.get_reporting_integration_callbacks", return_value=[]) as asked:
        Trainer(Line(), arguments)
    assert asked.call_args.args == (expected,)


@newest
def test_a_warmup_ratio_is_no_number_of_steps_and_outlives_copies():
    arguments = TrainingArguments("out", warmup_ratio=0.3)
    assert not arguments.warmup_steps > 0
    copies = [
        arguments,
        dataclasses.replace(arguments),
        copy.deepcopy(arguments),
        pickle.loads(pickle.dumps(arguments)),
    ]
    assert [each.get_warmup_steps(100) for each in copies] == [30] * 4
    assert json.loads(arguments.to_json_string())["warmup_steps"] == 0.3
    assert b"hfpatch." not in pickle.dumps(arguments)


@dataclasses.dataclass
class Recipe(TrainingArguments):
    warmup_ratio: float = 0.1
    group_by_length: bool = True
    evaluation_strategy: str = "epoch"
    tp_size: int = 2


@newest
def test_a_redeclared_field_counts_unless_the_script_deals_with_it():
    class Reading(Recipe):
        def steps(self):
            return self.warmup_ratio * 100

    recipe = Recipe("out")
    assert (recipe.get_warmup_steps(100), recipe.warmup_steps, recipe.train_sampling_strategy) == (
        10,
        0,
        "group_by_length",
    )
    assert Trainer(Line(), Recipe("out"), eval_dataset=[]).args.eval_strategy == "epoch"
    assert Trainer(Line(), recipe).args.eval_strategy == "no"
    assert Recipe("out", warmup_steps=3, eval_strategy="steps").eval_strategy == "steps"
    assert Reading("out").get_warmup_steps(100) == 0


@newest
def test_a_trainer_without_an_eval_dataset_does_not_decide_for_another(tmp_path):
    def evaluations(trainer):
        trainer.train()
        return sum("eval_loss" in each for each in trainer.state.log_history)

    recipe, rows = Recipe(tmp_path, max_steps=1, group_by_length=False, use_cpu=True), toys.Rows(2)
    first, second = Trainer(toys.Net(), recipe, None, rows, rows), Trainer(toys.Net(), recipe, None, rows)
    assert (evaluations(second), recipe.eval_strategy, recipe.do_eval) == (0, "no", False)
    assert evaluations(first) == 1
    with pytest.raises(ValueError, match="eval_dataset"):
        Trainer(toys.Net(), Recipe(tmp_path, eval_strategy="epoch"), None, rows)
    recipe.eval_strategy = "no"
    assert evaluations(Trainer(toys.Net(), recipe, None, rows, rows)) == 0
    for need in ({"load_best_model_at_end": True}, {"lr_scheduler_type": "reduce_lr_on_plateau"}):
        predictor = Trainer(toys.Net(), Recipe(tmp_path, save_strategy="epoch", **need), None, rows)
        assert (predictor.args.eval_strategy, predictor.args.do_eval) == ("epoch", True)
        with pytest.raises(ValueError, match="eval_dataset"):
            predictor.train()


@newest
@pytest.mark.parametrize("inner_trains", [False, True])
@pytest.mark.parametrize("outer_evaluates", [False, True])
def test_a_trainer_in_a_callback_does_not_decide_for_the_one_that_trains(outer_evaluates, inner_trains, tmp_path):
    @dataclasses.dataclass(init=False)
    class Equal(Trainer):
        pass

    class Second(transformers.TrainerCallback):
        def on_epoch_begin(self, args, state, control, **_):
            inner = Equal(toys.Net(), args, None, rows, None if outer_evaluates else rows)
            inner.train() if inner_trains else inner.predict(rows)

    recipe, rows = Recipe(tmp_path, num_train_epochs=2, group_by_length=False, use_cpu=True), toys.Rows(2)
    outer = Equal(toys.Net(), recipe, None, rows, rows if outer_evaluates else None, callbacks=[Second()])
    outer.train()
    assert sum("eval_loss" in each for each in outer.state.log_history) == 2 * outer_evaluates


class WithItsOwnRows(Trainer):
    def evaluate(self, eval_dataset=None, **options):
        return super().evaluate(self.train_dataset, **options)


@newest
@pytest.mark.parametrize("strategy", ["epoch", transformers.IntervalStrategy.EPOCH], ids=["text", "enum"])
@pytest.mark.parametrize("in_a_callback", [False, True])
def test_a_strategy_that_is_assigned_once_the_trainer_is_made_is_the_scripts_own(strategy, in_a_callback, tmp_path):
    class Assigns(transformers.TrainerCallback):
        def on_epoch_begin(self, args, state, control, **_):
            args.eval_strategy = strategy
            Trainer(toys.Net(), args, None, rows, rows)

    recipe, rows = Recipe(tmp_path, num_train_epochs=2, group_by_length=False, use_cpu=True), toys.Rows(2)
    trainer = WithItsOwnRows(toys.Net(), recipe, None, rows, callbacks=[Assigns()] * in_a_callback)
    if not in_a_callback:
        trainer.args.eval_strategy = strategy
    trainer.train()
    assert sum("eval_loss" in each for each in trainer.state.log_history) == 2


@newest
@pytest.mark.parametrize("field", [{"load_best_model_at_end": True}, {"lr_scheduler_type": "reduce_lr_on_plateau"}])
def test_an_assigned_strategy_that_a_result_depends_on_still_needs_a_dataset(field, tmp_path):
    recipe = Recipe(tmp_path, save_strategy="epoch", metric_for_best_model="loss")
    vars(recipe).update(field, eval_strategy="epoch")
    with pytest.raises(ValueError, match="eval_dataset"):
        Trainer(toys.Net(), recipe, None, toys.Rows(2))


@newest
@pytest.mark.parametrize("second", ["predicts", "trains", "none"])
def test_an_assigned_strategy_that_a_result_depends_on_is_never_switched_off(second, tmp_path):
    class MakesASecond(transformers.TrainerCallback):
        def on_epoch_begin(self, args, state, control, **_):
            with pytest.raises(ValueError, match="eval_dataset"):
                inner = Trainer(toys.Net(), args, None, rows)
                inner.train() if second == "trains" else inner.predict(rows)

    given = {"save_strategy": "epoch", "metric_for_best_model": "loss", "group_by_length": False, "use_cpu": True}
    recipe, rows = Recipe(tmp_path, num_train_epochs=2, **given), toys.Rows(2)
    vars(recipe).update(load_best_model_at_end=True, eval_strategy="epoch")
    trainer = WithItsOwnRows(toys.Net(), recipe, None, rows, rows, callbacks=[MakesASecond()] * (second != "none"))
    trainer.eval_dataset = None if second == "none" else rows
    trainer.train()
    assert sum("eval_loss" in each for each in trainer.state.log_history) == 2


@newest
def test_only_a_trainer_that_trains_is_told_that_it_does_not_evaluate(tmp_path, caplog):
    notice = "evaluation_strategy does nothing without an eval_dataset"
    trainer = Trainer(toys.Net(), Recipe(tmp_path, max_steps=1, group_by_length=False, use_cpu=True))
    Trainer(toys.Net(), Recipe(tmp_path, evaluation_strategy="no"), None, toys.Rows(2))
    assert notice not in caplog.text
    trainer.train_dataset = toys.Rows(2)
    trainer.train()
    assert notice in caplog.text


@newest
def test_arguments_that_are_written_back_or_checked_again_need_no_eval_dataset(tmp_path):
    written, checked = Recipe(tmp_path), Recipe(tmp_path)
    written.eval_strategy = written.to_dict()["eval_strategy"]
    assert Trainer(Line(), written).args.eval_strategy == "no"
    Trainer(Line(), checked)
    checked.load_best_model_at_end, checked.save_strategy = True, "no"
    checked.__post_init__()
    assert Trainer(Line(), checked, None, toys.Rows(2)).args.eval_strategy == "no"


@newest
@pytest.mark.parametrize("do_eval", [False, True])
def test_an_evaluation_that_would_have_been_ignored_leaves_do_eval_to_the_script(do_eval, tmp_path):
    given = {"evaluation_strategy": "epoch", "do_eval": do_eval}
    [leftover] = HfArgumentParser(TrainingArguments).parse_dict(given, allow_extra_keys=True)
    for arguments in (leftover, Recipe(**given), dataclasses.replace(Recipe(**given))):
        assert (arguments.eval_strategy, arguments.do_eval) == ("epoch", do_eval)
        assert (Trainer(Line(), arguments).args.eval_strategy, arguments.do_eval) == ("no", do_eval)
    assert Recipe(eval_strategy=transformers.IntervalStrategy.EPOCH).do_eval
    assert Recipe(save_strategy="no", load_best_model_at_end=True).eval_strategy == "no"


@newest
@pytest.mark.parametrize("make", [Recipe, TrainingArguments])
def test_an_old_switch_can_be_assigned_again(make, tmp_path):
    arguments = make(tmp_path, evaluation_strategy="epoch", group_by_length=True, logging_steps=7)
    for strategy, is_grouped in (("no", False), ("steps", True)):
        arguments.evaluation_strategy, arguments.group_by_length = strategy, is_grouped
        Trainer(Line(), arguments, eval_dataset=[])
        assert arguments.eval_strategy == strategy
        assert (arguments.train_sampling_strategy == "group_by_length") is is_grouped
    assert arguments.eval_steps == 7


@newest
@pytest.mark.parametrize("make", [Recipe, TrainingArguments])
def test_rows_that_are_grouped_by_length_are_predicted_in_their_order(make, tmp_path):
    trainer = Trainer(toys.Net(), dataclasses.replace(make(tmp_path, group_by_length=True)))
    rows = [{"input_ids": [number] * (1 + number % 3)} for number in range(9)]
    assert list(trainer._get_eval_sampler(rows)) == list(range(9))
    assert trainer.args.train_sampling_strategy == "group_by_length"


@newest
def test_a_redeclared_field_gives_way_to_a_config_and_leaves_plain_values():
    @dataclasses.dataclass
    class Team(Recipe):
        split_batches: bool = False
        push_to_hub_organization: str = "team"

    arguments = Team(accelerator_config={"split_batches": True})
    assert arguments.accelerator_config.split_batches
    assert arguments.hub_model_id == "team/trainer_output"
    assert type(arguments.warmup_steps) is int
    assert dataclasses.replace(arguments).get_warmup_steps(100) == 10


@newest
def test_a_model_whose_helper_may_read_the_count_still_gets_it(tmp_path):
    class WithAHelper(Line):
        def forward(self, x, labels=None, **options):
            return self.loss_of(x, labels, options)

    assert Trainer(WithAHelper(), Recipe(tmp_path)).model_accepts_loss_kwargs


@newest
def test_an_old_name_that_is_assigned_later_counts():
    hfpatch.activate(written_for="transformers==4.57", strict=True)
    arguments = TrainingArguments("out")
    arguments.warmup_ratio = 0.1
    assert Trainer(Line(), arguments).args.get_warmup_steps(100) == 10


@newest
def test_leftover_flags_are_honoured_and_still_returned():
    parser, words = HfArgumentParser(TrainingArguments), ["--warmup_ratio", "0.1", "--sharded_ddp", "simple", "--own"]
    arguments, left = parser.parse_args_into_dataclasses(words, return_remaining_strings=True)
    assert (arguments.get_warmup_steps(100), left) == (10, words)
    assert parser.parse_dict({"warmup_ratio": 0.1, "tp_size": 2}, allow_extra_keys=True)[0].get_warmup_steps(100) == 10
    for own in ("auto", "7"):
        arguments, left = parser.parse_args_into_dataclasses(["--warmup_ratio", own], return_remaining_strings=True)
        assert (arguments.get_warmup_steps(100), left) == (0, ["--warmup_ratio", own])


@pytest.mark.needs("accelerate >=1.0.0")
@pytest.mark.share("ends")
def test_split_batches_alone_splits_them():
    def sizes():
        return [len(batch["x"]) for batch in Accelerator(cpu=True, split_batches=True).prepare(toys.loader(8, 4))]

    assert on_two_ranks(sizes) == [[2, 2]] * 2


@newest
def test_a_constructor_that_never_reads_its_keywords_does_not_swallow_one(tmp_path):
    class Ignoring(transformers.GPT2LMHeadModel):
        def __init__(self, config, **kwargs):
            super().__init__(config)

    class HandingUp(Ignoring):
        def __init__(self, config, **kwargs):
            super().__init__(config, **kwargs)

    class Reading(Ignoring):
        def __init__(self, config, **kwargs):
            super().__init__(config)
            self.is_small = kwargs.get("load_in_8bit")

    toys.gpt2().save_pretrained(tmp_path)
    assert Reading.from_pretrained(tmp_path, load_in_8bit=True).is_small
    for cls in (Ignoring, HandingUp):
        with pytest.raises(ImportError, match="bitsandbytes"):  # which this stack lacks
            cls.from_pretrained(tmp_path, load_in_8bit=True)


@newest
def test_a_setting_that_the_config_takes_reaches_it(tmp_path):
    class Contrastive(transformers.BertConfig):
        def __init__(self, **kwargs):
            super().__init__(**kwargs)
            self.temperature = kwargs.get("temperature", 0.05)

    class Config(Contrastive):
        def __init__(self, pooling="mean", **kwargs):
            super().__init__(**kwargs)

    class Retriever(transformers.BertModel):
        config_class = Config

        def __init__(self, config):
            super().__init__(config)
            self.scale = 1 / config.temperature

    transformers.BertModel(transformers.BertConfig(**BERT)).save_pretrained(tmp_path)
    assert Retriever.from_pretrained(tmp_path, temperature=0.5, top_k=3).scale == 2


_FETCH = """
import contextlib, hfpatch, transformers as t
names = "AutoConfig AutoTokenizer AutoModel AutoProcessor GPT2Config GPT2Tokenizer GPT2Model GenerationConfig".split()
fetchers = [getattr(t, name).from_pretrained for name in names]
for number, fetch in enumerate([*fetchers, lambda name, **old: t.pipeline("text-generation", name, **old)]):
    for keyword in ("token", "use_auth_token"):
        for token in ("hf_given", False):
            with contextlib.suppress(OSError, ValueError):  # the server has no such model
                fetch(f"{keyword}/{number}-{token}", **{keyword: token})
"""


@pytest.mark.needs("use-auth-token-is-honoured")
def test_use_auth_token_decides_what_is_sent(tmp_path):
    class Hub(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            if found := re.search(r"/(token|use_auth_token)/(\d-\w+)", self.path):
                heard[found[1]].add((found[2], self.headers.get("Authorization")))
            self.send_response(404)
            self.send_header("X-Error-Code", "RepoNotFound")
            self.end_headers()

        do_HEAD = do_GET

    heard = {"token": set(), "use_auth_token": set()}
    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Hub)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    hub = {"HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}", "HF_TOKEN": "hf_machine", "HF_HUB_OFFLINE": "0"}
    settings = {**os.environ, **hub, "HF_HOME": str(tmp_path), "NO_PROXY": "127.0.0.1", "HF_HUB_DISABLE_TELEMETRY": "1"}
    subprocess.run([sys.executable, "-c", _FETCH], env=settings, check=True)
    assert heard["use_auth_token"] == heard["token"] >= {(f"{each}-hf_given", "Bearer hf_given") for each in (0, 1, 2)}


@pytest.mark.needs("transformers >=4.52.0")
def test_pad_to_max_length_pads():
    padded = transformers.ByT5Tokenizer()("a", max_length=4, pad_to_max_length=True)
    assert padded["attention_mask"] == [1, 1, 0, 0]


@pytest.mark.needs("tokenizer-class-has-old-name")
@pytest.mark.share("ends")
def test_the_first_llama_tokenizers_get_their_special_tokens(tmp_path):
    model = {"type": "BPE", "vocab": {"<unk>": 0, "<s>": 1, "</s>": 2, "a": 3}, "merges": []}
    (tmp_path / "tokenizer.json").write_text(json.dumps({"version": "1.0", "added_tokens": [], "model": model}))
    empty = dict.fromkeys(("bos_token", "eos_token", "unk_token"), "")
    (tmp_path / "tokenizer_config.json").write_text(json.dumps({"tokenizer_class": "LLaMATokenizer", **empty}))
    tokenizer = transformers.AutoTokenizer.from_pretrained(str(tmp_path))
    assert (tokenizer.unk_token_id, tokenizer.bos_token_id, tokenizer.eos_token_id, len(tokenizer)) == (0, 1, 2, 4)


@newest
@pytest.mark.parametrize(("release", "weights"), [("0.2.0", torch.bfloat16), ("0.3.0", torch.float32)])
def test_preparing_for_int8_casts_what_it_did(release, weights):
    import peft

    hfpatch.activate(written_for=f"peft=={release}", strict=True)
    model = peft.prepare_model_for_int8_training(toys.gpt2().bfloat16())
    assert {(each.dtype, each.requires_grad) for each in model.parameters()} == {(weights, False)}
    assert model(torch.tensor([[1]])).logits.dtype == torch.float32


@pytest.mark.needs("tokenizer-takes-vocab-file")
def test_a_llama_tokenizer_from_its_file_adds_the_start_token(tmp_path):
    pieces = (("<unk>", 2), ("<s>", 3), ("</s>", 3), ("a", 1))
    fields = [b"\n%c%s\x15\0\0\0\0\x18%c" % (len(text), text.encode(), kind) for text, kind in pieces]
    (file := tmp_path / "tokenizer.model").write_bytes(b"".join(b"\n%c%s" % (len(each), each) for each in fields))
    assert transformers.LlamaTokenizer(vocab_file=str(file)).encode("") == [1]
    assert transformers.LlamaTokenizer(vocab_file=str(file), add_bos_token=False).encode("") == []
