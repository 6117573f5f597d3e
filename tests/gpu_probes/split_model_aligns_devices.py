from tests import gpus
from tests.placement import scenarios

EXPECTED = None


def probe():
    gpus.use_two()
    return scenarios.loss("BertForQuestionAnswering")
