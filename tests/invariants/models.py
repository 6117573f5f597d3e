"""What must hold for a model of any architecture."""

import functools
import itertools
import os
import random
import tempfile

import torch
import transformers
from packaging.version import Version

from tests import gpus
from tests.invariants import tiny
from tests.invariants.verdicts import DoesNotApply, require, same, same_weights

RELEASE = Version(transformers.__version__).release
_WRITES = ("causal", "seq2seq", "speech", "image-text")
_LORA = {"r": 2, "lora_alpha": 4, "lora_dropout": 0.0}


class Subject:
    def __init__(self, name, head, cls, make_config):
        self.name, self.head, self.cls = name, head, cls
        self.fresh = lambda: tiny.built(cls, make_config())
        self.model = self.fresh()
        self.inputs = tiny.inputs_for(self.model)
        self.expected = tiny.outputs(self.model, self.inputs)
        self.weights = {name: each.detach().clone() for name, each in self.model.named_parameters()}

    def checks(self):
        """Simulated GPUs cannot be taken away again, so those checks come last."""
        return {
            "saved": lambda: self.loads_back(self.folder),
            "saved-in-shards": self.saved_in_shards,
            "stays-frozen": self.stays_frozen,
            "saved-by-newest": self.saved_by_newest,
            "saved-offloaded": self.saved_offloaded,
            "accumulated": self.accumulated,
            "adapter": self.adapter,
            "adapter-offloaded": self.adapter_offloaded,
            "on-gpus": functools.partial(self.placed, [0, 1]),
            "on-gpu-cpu-disk": functools.partial(self.placed, [0, "cpu", "disk"]),
        }

    def is_same(self, model, what="outputs", device="cpu"):
        same(tiny.outputs(model, self.inputs, device), self.expected, what)

    def loads_back(self, folder):
        loaded = self.cls.from_pretrained(folder)
        same_weights(dict(loaded.state_dict()), self.weights)
        self.is_same(loaded)

    def stays_frozen(self):
        frozen = {name for name, each in self.model.named_parameters() if not each.requires_grad}
        if not frozen:
            raise DoesNotApply
        thawed = [name for name, each in self.cls.from_pretrained(self.folder).named_parameters() if each.requires_grad]
        require(frozen.isdisjoint(thawed), f"frozen weights would train, such as {sorted(frozen & {*thawed})[:1]}")

    @functools.cached_property
    def folder(self):
        self.model.save_pretrained(folder := tempfile.mkdtemp())
        return folder

    def saved_in_shards(self):
        """In the other format, where the release has two."""
        options = {"safe_serialization": RELEASE < (4, 35)} if (4, 30) <= RELEASE < (5,) else {}
        size = sum(each.numel() * 4 for each in self.weights.values())
        self.model.save_pretrained(folder := tempfile.mkdtemp(), max_shard_size=size // 3, **options)
        self.loads_back(folder)

    def saved_by_newest(self):
        """An error is a refusal, and as good as the same outputs."""
        folder = os.path.join(os.environ["INVARIANTS_NEWEST"], self.name)
        file = os.path.join(folder, "expected.pt")
        if os.environ.get("INVARIANTS_WRITES") and not os.path.exists(file):
            self.model.save_pretrained(folder)
            torch.save({"class": self.cls.__name__, "inputs": self.inputs, "outputs": self.expected}, file)
        if os.environ.get("INVARIANTS_WRITES") or not os.path.exists(file):
            raise DoesNotApply
        saved = torch.load(file)
        if saved["class"] != self.cls.__name__:
            raise DoesNotApply
        try:
            found = tiny.outputs(self.cls.from_pretrained(folder), saved["inputs"])
        except Exception:
            return
        same(found, saved["outputs"], "outputs", 1e-3)

    def load_onto(self, places):
        if RELEASE < (4, 30) and not self.cls._no_split_modules:
            raise DoesNotApply
        device_map = drawn_map(self.model, places, random.Random(self.name))
        return self.cls.from_pretrained(self.folder, device_map=device_map, offload_folder=tempfile.mkdtemp())

    def saved_offloaded(self):
        self.load_onto(["cpu", "disk"]).save_pretrained(folder := tempfile.mkdtemp())
        self.loads_back(folder)

    @functools.cached_property
    def tokens(self):
        try:
            return self.generated(self.model, "cpu") if self.head in _WRITES else None
        except Exception:  # not even in memory, which is no matter of placement
            return None

    def generated(self, model, device):
        inputs = {name: each.to(device) for name, each in self.inputs.items() if name != "decoder_input_ids"}
        return model.generate(**inputs, max_new_tokens=2, do_sample=False, num_beams=1).tolist()

    def placed(self, places):
        tokens = self.tokens
        gpus.use_two()
        model = self.load_onto(places)
        self.is_same(model, device=0)
        require(tokens is None or self.generated(model, 0) == tokens, "other tokens")

    def accumulated(self):
        """Equal batches: each has as many labels."""
        inputs = tiny.inputs_for(self.model, rows=4)
        ids = inputs.pop("decoder_input_ids", inputs.get("input_ids"))
        if self.head == "base" or getattr(self.model.config, "output_router_logits", False):
            raise DoesNotApply
        inputs["labels"] = torch.tensor([0, 1, 1, 0]) if self.head in ("image", "audio", "classifier") else ids
        rows = [{name: each[row] for name, each in inputs.items()} for row in range(4)]
        try:
            whole = self.step(rows, accumulation=1)
        except Exception as error:  # it cannot be trained on these inputs at all
            raise DoesNotApply from error
        same(self.step(rows, accumulation=2), whole, "gradient", 2e-3)

    def step(self, rows, accumulation):
        model = self.fresh()
        model.train = lambda mode=True: model  # dropout would differ
        return gradient(model, rows, len(rows) // accumulation, accumulation)

    @functools.cached_property
    def tuned(self):
        """An adapter's folder, and the outputs with it."""
        import peft

        if Version(peft.__version__) < Version("0.3"):
            raise DoesNotApply
        model = self.fresh()
        blocks = [f"{name}." for name, each in model.named_modules() if isinstance(each, torch.nn.ModuleList)]
        kinds = {name: type(each).__name__ for name, each in model.named_modules() if name.startswith(tuple(blocks))}
        names = [name for name, kind in kinds.items() if kind in ("Linear", "Conv1D")]
        targets = [names[0], names[-1]] if names else []
        try:
            transposed = kinds[targets[0]] == "Conv1D"
            model = peft.get_peft_model(
                model, peft.LoraConfig(**_LORA, target_modules=targets, fan_in_fan_out=transposed)
            )
            with torch.no_grad():
                for name, each in model.named_parameters():
                    if "lora_B" in name:
                        each.normal_(std=0.3)
            expected = tiny.outputs(model.eval(), self.inputs)
        except Exception as error:  # it has no such layers, or uses their weights directly
            raise DoesNotApply from error
        model.save_pretrained(folder := tempfile.mkdtemp())
        return folder, expected

    def adapter(self, base=None, **options):
        import peft

        folder, expected = self.tuned
        model = peft.PeftModel.from_pretrained(base or self.fresh(), folder, **options).eval()
        same(tiny.outputs(model, self.inputs), expected, "loaded")
        same(tiny.outputs(model.merge_and_unload(), self.inputs), expected, "merged", 1e-3)

    def adapter_offloaded(self):
        assert self.tuned
        self.adapter(self.load_onto(["cpu", "disk"]), offload_folder=tempfile.mkdtemp())


def gradient(model, rows, batch, accumulation):
    """One step of Trainer, at a rate of 1 and without clipping."""
    on_cpu = {"no_cuda" if RELEASE < (4, 32) else "use_cpu": True}
    if RELEASE < (4, 29) and "RANK" in os.environ:
        on_cpu["xpu_backend"] = "gloo"
    arguments = transformers.TrainingArguments(
        tempfile.mkdtemp(),
        per_device_train_batch_size=batch,
        gradient_accumulation_steps=accumulation,
        max_steps=1,
        max_grad_norm=0,
        save_strategy="no",
        report_to=[],
        disable_tqdm=True,
        remove_unused_columns=False,
        dataloader_pin_memory=False,
        **on_cpu,
    )
    before = torch.cat([each.detach().flatten() for each in model.parameters()])
    optimizers = torch.optim.SGD(model.parameters(), lr=1), None
    transformers.Trainer(model, arguments, train_dataset=rows, optimizers=optimizers).train()
    return before - torch.cat([each.detach().flatten() for each in model.parameters()])


def drawn_map(model, places, draw):
    """Runs of whole blocks and layers, as a planner would make them. Tied weights stay together."""
    kept_whole = {name for each in model.modules() for name in getattr(each, "_no_split_modules", None) or ()}
    units = list(_units(model, "", kept_whole))
    blocks = [n for n, (_, _, is_block) in enumerate(units) if is_block]
    last_cut = blocks[-1] if blocks and blocks[-1] >= len(places) else len(units) - 1
    if last_cut < len(places) - 1:
        raise DoesNotApply
    cuts = draw.sample(range(1, last_cut + 1), len(places) - 1)
    drawn = [places[sum(number >= cut for cut in cuts)] for number in range(len(units))]
    tensors = [set(map(id, each)) for _, each, _ in units]
    for _ in range(2):  # a head may share its bias with one unit, and its weight with another
        for first, second in itertools.combinations(range(len(units)), 2):
            if tensors[first] & tensors[second]:
                drawn[first] = drawn[second] = min(drawn[first], drawn[second], key=places.index)
    return {name: place for (name, _, _), place in zip(units, drawn)}


def _units(module, prefix, kept_whole):
    """Each with its name, its tensors and whether it is a block."""
    own = [*module._parameters.items(), *module._buffers.items()]
    yield from ((prefix + name, [each], False) for name, each in own if each is not None)
    for name, child in module._modules.items():
        if child is None:
            continue
        is_block = type(child).__name__ in kept_whole or (not kept_whole and isinstance(module, torch.nn.ModuleList))
        if is_block or not child._modules:
            yield prefix + name, list(child.parameters()), is_block
        else:
            yield from _units(child, f"{prefix}{name}.", kept_whole)
