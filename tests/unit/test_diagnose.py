"""`hfpatch diagnose` on logs as people paste them. tests/releases runs it on each probe's real traceback."""

import io
import json
import random
import sys
import textwrap
import tracemalloc

import pytest

from hfpatch.catalog.diagnosis import fixes, matching
from hfpatch.catalog.matrix import load_matrix
from hfpatch.cli import main
from hfpatch.cli.diagnose import stream

SITE = "/opt/conda/envs/some-long-name-of-an-environment/lib/python3.10/site-packages"
META = "NotImplementedError: Cannot copy out of meta tensor; no data!"
PREPARE = [("accelerate/accelerator.py", "Accelerator.prepare_model"), ("torch/nn/modules/module.py", "Module.to")]
TRAINER = [
    ("transformers/trainer.py", "Trainer.__init__"),
    ("transformers/trainer.py", "Trainer._move_model_to_device"),
]
DISPATCH = "TypeError: Accelerator.__init__() got an unexpected keyword argument 'dispatch_batches'"


def plain(frames, message):
    rows = [f'  File "{SITE}/{file}", line 12, in {name.rpartition(".")[2]}\n    step()' for file, name in frames]
    return "\n".join(
        ["Traceback (most recent call last):", '  File "train.py", line 1, in <module>', *rows, message, ""]
    )


def notebook(frames, message):
    rows = [
        f"File \033[0;32m{SITE}/{file}:12\033[0m, in \033[0;36m{name}\033[0m(self)\n---> 12 step()\n"
        for file, name in frames
    ]
    name, _, text = message.partition(":")
    return "\n".join(
        ["-" * 75, f"{name}   Traceback (most recent call last)", *rows, f"\033[0;31m{name}\033[0m:{text}"]
    )


def colab(frames, message):
    rows = [f"[{SITE}/{file}](https://localhost:8080/#) in {name.rpartition('.')[2]}(self)\n" for file, name in frames]
    return "\n".join(["Error   Traceback (most recent call last)", *rows, message])


def rich(frames, message, width=76):
    rows = []
    for file, name in frames:
        rows += [
            *textwrap.wrap(f"{SITE}/{file}:12 in {name.rpartition('.')[2]}", width),
            "",
            "\u2771 12 \u2502   step()",
            "",
        ]
    boxed = [f"\u2502 {row:<{width}} \u2502" for row in rows]
    top = "\u256d\u2500\u2500 Traceback (most recent call last) \u2500\u2500\u256e"
    return "\n".join([top, *boxed, "\u2570\u2500\u2500\u256f", *textwrap.wrap(message, 40)])


def prefixed(prefix, text):
    return "".join(prefix + line for line in text.splitlines(keepends=True))


STYLES = {
    "plain": plain,
    "ranks": lambda *raised: prefixed("[rank1]: ", plain(*raised)),
    "timestamps": lambda *raised: prefixed("2024-03-01T10:00:00.123Z 3: ", plain(*raised)),
    "windows": lambda *raised: plain(*raised).replace("/", "\\").replace("\n", "\r\n"),
    "progress": lambda *raised: "  0%|  | 0/9 [00:00<?]\r 11%|\u2588 | 1/9\033[A" * 900 + plain(*raised),
    "chained": lambda *raised: (
        f"{plain(*raised)}\nThe above exception was the direct cause of the following exception:\n\n"
        + plain([], "ChildFailedError: train.py FAILED")
    ),
    "json": lambda *raised: json.dumps({"level": "error", "text": plain(*raised)}),
    "notebook": notebook,
    "colab": colab,
    "rich": rich,
}


@pytest.fixture
def diagnose(tmp_path, capsys):
    def run(data, *options):
        file = tmp_path / "job.log"
        file.write_bytes(data.encode() if isinstance(data, str) else data)
        code = main(["diagnose", *(options or ["--json"]), str(file)])
        out, err = capsys.readouterr()
        if code == 2 or options:
            return code, out + err
        ids = [each["id"] for each in json.loads(out)["patches"]]
        assert code == int(bool(ids))
        return ids

    return run


@pytest.mark.parametrize("style", STYLES)
def test_the_frames_tell_one_message_apart(diagnose, style):
    assert diagnose(STYLES[style](PREPARE, META)) == ["prepare-keeps-dispatched-model"]
    assert diagnose(STYLES[style](TRAINER, META).encode("utf-16")) == ["trainer-keeps-offloaded-model"]
    assert diagnose(STYLES[style](PREPARE[1:], META)) == []
    assert diagnose(STYLES[style](TRAINER[:1], DISPATCH)) == ["accelerator-takes-loader-options"]


@pytest.mark.parametrize("width", range(60, 130, 3))
def test_rich_may_wrap_a_frame_anywhere(diagnose, width):
    assert diagnose(rich(PREPARE, META, width)) == ["prepare-keeps-dispatched-model"]


def test_ranks_that_write_at_once_keep_their_own_frames(diagnose):
    chance = random.Random(0)
    for _ in range(30):
        logs = [plain(PREPARE, "RuntimeError: the connection was closed"), plain(TRAINER, META), plain([], META)]
        queues = [prefixed(f"[rank{rank}]: ", log).splitlines() for rank, log in enumerate(logs)]
        turns = [queue for queue in queues for _ in queue]
        chance.shuffle(turns)
        assert diagnose("\n".join(queue.pop(0) for queue in turns)) == ["trainer-keeps-offloaded-model"]


def test_common_errors_match_nothing(diagnose):
    index = "IndexError: list index out of range"
    devices = (
        "RuntimeError: Expected all tensors to be on the same device, but found at least two devices, cpu and cuda:0!"
    )
    assert diagnose(plain(TRAINER[:1], index)) == ["trainer-accepts-cpu-device-map"]
    assert diagnose(index) == diagnose(plain([("mine/trainer.py", "__init__")], index)) == []
    assert diagnose(plain([("torch/nn/modules/linear.py", "forward")], devices)) == []
    assert diagnose(plain(TRAINER, "ValueError: no") + plain([], index)) == []


@pytest.mark.parametrize(
    ("frames", "message", "ids"),
    [
        (
            [("accelerate/utils/torch_xla.py", "<module>")],
            "ModuleNotFoundError: No module named 'pkg_resources'",
            ["accelerate-needs-no-pkg-resources"],
        ),
        ([], "ModuleNotFoundError: No module named 'pkg_resources'", ["code-needs-pkg-resources"]),
        (
            [],
            "TypeError: Trainer.__init__() got an unexpected keyword argument 'tokenizer'",
            ["trainer-takes-old-arguments"],
        ),
        ([("mine/show.py", "<module>")], "ModuleNotFoundError: No module named 'rich'", ["package-is-missing"]),
        (
            [("transformers/trainer.py", "training_step"), ("mine/train.py", "compute_loss")],
            "TypeError: Trainer.compute_loss() got an unexpected keyword argument 'num_items_in_batch'",
            ["code-needs-newer-trainer"],
        ),
    ],
)
def test_a_bug_goes_before_a_cause(diagnose, frames, message, ids):
    assert diagnose(plain(frames, message)) == ids


@pytest.mark.parametrize(
    ("file", "name", "cause"),
    [
        ("mine/modeling_chatglm.py", "script", "code-needs-torchscript"),
        ("mine/export.py", "trace", "code-needs-torchscript"),
        ("transformers/models/deberta/modeling_deberta.py", "script", "models-need-torchscript"),
    ],
)
def test_torchscript_is_gone(diagnose, file, name, cause):
    log = plain([(file, "<module>")], f"AttributeError: module 'torch.jit' has no attribute '{name}'")
    assert diagnose(log) == [cause]
    [found] = json.loads(diagnose(log, "--json")[1])["patches"]
    assert found["commands"] == ["pip install 'torch<2.16'"] and "--use" not in found["cure"]


def test_a_cure_names_the_library_without_which_its_patch_stays_off(diagnose):
    log = plain([], "TypeError: TrainingArguments.__init__() got an unexpected keyword argument 'warmup_ratio'")
    [found] = json.loads(diagnose(log, "--json")[1])["patches"]
    assert found["cure"].endswith("accelerate must be installed.")
    [needless] = [each for each in load_matrix().patches if each.id == "from-pretrained-needs-no-accelerate"]
    assert "must be installed" not in fixes.how_to_fix(needless)


KEYWORD = "TypeError: {}() got an unexpected keyword argument '{}'"
NO_MODULE = "ModuleNotFoundError: No module named '{}'"
OTHER_RELEASE = "code-needs-other-release"


@pytest.mark.parametrize(
    ("frames", "message", "name", "said"),
    [
        (
            [],
            KEYWORD.format("SFTTrainer.__init__", "tokenizer"),
            "code-uses-removed-name",
            "renamed to processing_class",
        ),
        ([], KEYWORD.format("__init__", "evaluation_strategy"), "arguments-take-old-names", "hfpatch run --"),
        ([], KEYWORD.format("TrainingArguments.__init__", "eval_strategy"), OTHER_RELEASE, "transformers>=4.41.0"),
        ([], KEYWORD.format("LoraConfig.__init__", "of_tomorrow"), OTHER_RELEASE, "pip install --upgrade peft"),
        ([("datasets/load.py", "load")], KEYWORD.format("build", "x"), OTHER_RELEASE, "--upgrade datasets"),
        (
            [],
            "ValueError: Some specified arguments are not used by the HfArgumentParser: ['--max_seq_length', '8']",
            "code-uses-removed-name",
            "has removed --max_seq_length",
        ),
        (
            [("transformers/trainer.py", "train")],
            "RuntimeError: module must have its parameters and buffers on device cuda:0 (device_ids[0]) but found one",
            "trainer-keeps-split-model",
            "hfpatch run --",
        ),
        (
            [("peft/utils/save_and_load.py", "load_peft_weights")],
            "safetensors_rust.SafetensorError: Error while deserializing header: InvalidHeaderDeserialization",
            "adapter-survives-state-dict-hook",
            "train it again",
        ),
        (
            [],
            "ImportError: cannot import name 'HfFolder' from 'huggingface_hub'",
            "huggingface-hub-keeps-old-names",
            "1.0.0",
        ),
        (
            [],
            "RuntimeError: Dataset scripts are no longer supported, but found a.py",
            "code-needs-dataset-scripts",
            "<4",
        ),
        ([], NO_MODULE.format("torchvision.transforms.functional_tensor"), "code-needs-functional-tensor", "0.17"),
        ([], "_pickle.UnpicklingError: Weights only load failed.", "torch-load-takes-only-weights", "add_safe_globals"),
        (
            [],
            "ValueError: Couldn't instantiate the backend tokenizer from one of: \n(1) a file\n"
            "You need to have sentencepiece installed to convert a slow tokenizer to a fast one.",
            "tokenizer-needs-protobuf",
            "pip install protobuf sentencepiece",
        ),
        (
            [],
            "ImportError: cannot import name 'AutoModelForCausalLMWithValueHead' from 'trl'",
            "code-uses-removed-name",
            "hfpatch run --use . --use 'trl<0.29.0' -- COMMAND",
        ),
        (
            [],
            "RuntimeError: operator torchvision::nms does not exist",
            "torchvision-is-for-another-torch",
            "same index",
        ),
        ([], "RuntimeError: \"addmm_impl_cpu_\" not implemented for 'Half'", "half-precision-needs-gpu", "torch>=2.2"),
        ([], "ValueError: \n  Some modules are dispatched on the CPU or the disk.", "quantized-model-needs-gpu", "GPU"),
        ([], NO_MODULE.format("sklearn"), "package-is-missing", "pip install scikit-learn"),
        ([], NO_MODULE.format("google"), "package-is-missing", "pip install protobuf"),
        ([], NO_MODULE.format("ours"), "package-is-missing", "PYTHONPATH=. COMMAND"),
        ([], NO_MODULE.format("imp"), "code-needs-other-python", "--python 3.11"),
        ([], NO_MODULE.format("transformers.models.of_tomorrow"), OTHER_RELEASE, "--upgrade transformers"),
        ([], "ImportError: cannot import name 'Later' from 'peft'", OTHER_RELEASE, "--use ."),
        (
            [],
            "ImportError: cannot import name 'load' from 'evaluate' (/app/evaluate.py)",
            "own-copy-lacks-name",
            "renamed",
        ),
        ([], "AttributeError: 'Trainer' object has no attribute 'other'", OTHER_RELEASE, "Trainer has no other"),
        ([], "ImportError: Swin requires the timm library but it was not found", "package-is-missing", "timm"),
    ],
)
def test_what_is_missing_or_refused_gets_a_cause_and_a_way_on(diagnose, frames, message, name, said):
    assert diagnose(plain(frames, message))[0] == name
    assert said in diagnose(plain(frames, message), "--")[1]


@pytest.mark.parametrize(
    ("module", "said"),
    [
        ("transformers.cache_utils", "pip install transformers==4.36.2"),
        ("transformers.masking_utils", "only from 4.53.0 on"),
        ("transformers.models.llama", "only from 4.28.0 on"),
        ("peft.tuners.lora.layer", "pip install peft==0.6.2"),
    ],
)
def test_a_module_that_came_later_is_not_called_removed(diagnose, module, said):
    log = plain([], NO_MODULE.format(module))
    assert diagnose(log) == [OTHER_RELEASE]
    assert said in diagnose(log, "--")[1] and "removed" not in diagnose(log, "--")[1]


def test_a_module_that_came_and_went_is_told_by_the_versions(diagnose):
    log = plain([], NO_MODULE.format("huggingface_hub.inference._templating"))
    assert diagnose(log) == ["huggingface-hub-keeps-old-names", OTHER_RELEASE]
    assert diagnose(f"{log}huggingface_hub==0.19.4") == [OTHER_RELEASE]
    assert diagnose(f"{log}huggingface_hub==0.30.0") == ["huggingface-hub-keeps-old-names"]


def test_a_module_is_removed_even_if_none_of_its_names_is_listed(diagnose):
    assert "5.0.0 has removed" in diagnose(plain([], NO_MODULE.format("transformers.modeling_tf_utils")), "--")[1]


LOOK_UP = [("transformers/models/auto/configuration_auto.py", "_LazyConfigMapping.__getitem__")]
NOT_RECOGNIZED = "ValueError: The checkpoint you are trying to load has model type `{}` but Transformers does not"


@pytest.mark.parametrize(
    ("frames", "message", "said"),
    [
        (LOOK_UP, "KeyError: 'mistral'", "--use transformers==4.34.1"),
        (LOOK_UP, "KeyError: ('llama', 'hfpatch: config.json has model_type=llama')", "--use transformers==4.28.1"),
        ([], NOT_RECOGNIZED.format("qwen3"), "--use transformers==4.51.3"),
        ([], NOT_RECOGNIZED.format("qwen3_vl"), "--use transformers==4.57.6"),  # 4.57.0 was yanked
        ([], NOT_RECOGNIZED.format("llava_next_video"), "--use transformers==4.45.2"),
        ([], NOT_RECOGNIZED.format("of_tomorrow"), "trust_remote_code"),
    ],
)
def test_an_unknown_model_type_gets_its_release(diagnose, frames, message, said):
    assert diagnose(plain(frames, message)) == ["model-needs-other-release"]
    assert said in diagnose(plain(frames, message), "--")[1]
    assert diagnose(plain([], "KeyError: 'mistral'")) == []


def test_an_import_that_was_only_warned_of_is_not_the_failure(diagnose):
    warning = "Failed to load a kernel: No module named 'transformers.deepspeed'. Please install it.\n"
    assert diagnose(warning) == ["transformers-keeps-old-names"]
    assert "(old-api, possible)" in diagnose(warning + plain([], "NameError: name 'model' is not defined"), "--")[1]
    assert diagnose(warning + plain([], DISPATCH)) == diagnose(plain([], DISPATCH)) != []
    assert diagnose(warning + plain([], NO_MODULE.format("transformers.deepspeed"))) == diagnose(warning)


def test_a_log_may_begin_inside_a_workers_traceback(diagnose):
    worker = "    import x\nImportError: cannot import name 'AdamW' from 'transformers'\n"
    launcher = plain([("torch/distributed/launcher/api.py", "launch_agent")], "ChildFailedError: ")
    assert "transformers-keeps-old-names (old-api, likely)" in diagnose(worker + launcher, "--")[1]


def test_a_file_that_hides_a_library_is_not_blamed_on_its_release(diagnose):
    message = NO_MODULE.format("transformers.cache_utils") + "; 'transformers' is not a package"
    assert diagnose(plain([], message)) == ["own-copy-lacks-name"]
    message = NO_MODULE.format("peft.tuners.lora.layer") + "; 'peft.tuners.lora' is not a package"
    assert diagnose(plain([], message)) == [OTHER_RELEASE]


def test_a_known_warning_does_not_hide_what_is_missing(diagnose):
    warning = "Warning: Dataset scripts are no longer supported\n"
    ids = diagnose(warning + plain([], NO_MODULE.format("sklearn")))
    assert ids == ["package-is-missing", "code-needs-dataset-scripts"]


def test_a_removed_name_that_is_pasted_alone_is_not_blamed_on_one_library(diagnose):
    assert "huggingface-hub-keeps-old-names" in diagnose("cannot import name 'HfFolder' from 'huggingface_hub'")


def test_the_codes_own_mistakes_are_left_alone(diagnose):
    assert diagnose("Warning: No module named 'triton'\n" + plain([], "FileNotFoundError: a.json")) == []
    assert diagnose(plain([], KEYWORD.format("mine", "x"))) == []
    assert diagnose(plain([], "AttributeError: 'NoneType' object has no attribute 'x'")) == []


def test_versions_alone_make_no_match(diagnose):
    devices = "RuntimeError: Expected all tensors to be on the same device, but found at least two devices"
    versions = "accelerate==0.17.1\ntransformers==4.28.1\n"
    assert diagnose(versions + plain([("torch/nn/modules/linear.py", "forward")], devices)) == []
    assert diagnose(versions + plain([], "TypeError: forward() missing 1 required positional argument: 'x'")) == []


@pytest.mark.parametrize(
    "spelling",
    [
        "accelerate=={}",
        "- Accelerate version: {}",
        "- `Accelerate` version: {}",
        "accelerate    {}",
        "installed accelerate-{} x-1",
    ],
)
def test_versions_in_the_log_decide(diagnose, spelling):
    assert diagnose(plain(PREPARE, META) + spelling.format("0.17.1")) == ["prepare-keeps-dispatched-model"]
    assert diagnose(f"{spelling.format('0.18.0')}\n{plain(PREPARE, META)}") == []


def test_what_the_user_reads(diagnose, monkeypatch, capsys):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(plain(PREPARE, f"{META}\033]0;title\a").encode())))
    assert main(["diagnose"]) == 1
    shown = capsys.readouterr().out
    assert all(text in shown for text in ("prepare-keeps-dispatched-model", "import hfpatch", "accelerate/pull/1172"))
    assert "\033" not in shown
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(META.encode())))
    assert main(["diagnose"]) == 0
    assert "No known bug matches.\n\nThis message has many causes." in capsys.readouterr().out


def test_bad_input(diagnose, capsys):
    assert "job.log: it is empty" in diagnose("\n")[1]
    assert "job.log: this is a binary file" in diagnose(bytes(range(256)) * 9)[1]
    assert main(["diagnose", "gone.log"]) == 2
    assert "gone.log: cannot be read" in capsys.readouterr().err


def test_a_message_is_found_wherever_the_stream_is_cut():
    chance = random.Random(0)
    coloured = DISPATCH.replace("got", "\033[1;31mgot\033[0m").encode()
    for _ in range(60):
        before = chance.choice((stream.LONGEST_LINE, 2**18, 2**19)) - chance.randrange(len(coloured))
        filler = chance.choice((b" ", b"\n", "\u2588 ".encode()))
        data = (filler * before)[: before // len(filler) * len(filler)] + coloured + b" " * chance.choice((0, 20000))
        assert len(matching.diagnose(stream.lines(io.BytesIO(data), "log")).matches) == 1


@pytest.mark.parametrize(
    "filler", ["x", "KeyError: 1 ", '  File "torch/a.py", line 1, in f\n', "[rank{}]: OSError: 1\n", "torch==1.1.{}\n"]
)
def test_memory_does_not_grow_with_the_log(filler, monkeypatch):
    monkeypatch.setattr(stream, "_CHUNK", 2**13)

    def peak(size):
        file = io.BytesIO("".join(map(filler.format, range(size // len(filler)))).encode())
        tracemalloc.start()
        matching.diagnose(stream.lines(file, "log"))
        found = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return found

    assert peak(2**18) - peak(2**16) < 2**16
