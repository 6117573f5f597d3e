"""A script sets _no_split_modules on BERT's base class, so that device_map="auto" is accepted."""

from transformers import BertPreTrainedModel

from tests.placement import scenarios

REACHES = ["device-map-auto-takes-any-model"]
GPUS = 2


def run():
    model, folder = scenarios.saved("BertForSequenceClassification")
    plain = type(model).from_pretrained(folder, device_map={"": 0})
    declared = plain._no_split_modules
    BertPreTrainedModel._no_split_modules = ["BertEmbeddings", "BertEncoder"]
    placed = type(model).from_pretrained(folder, device_map="auto")
    return declared, placed._no_split_modules, getattr(placed, "hf_device_map", None), scenarios.output(placed, 0)
