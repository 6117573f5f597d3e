from lab.gpu.__main__ import disagreements

RIGHT = {"value": {"devices": ["cuda:0"]}}
MIXED = {"error": "RuntimeError: Expected all tensors to be on the same device, but found two (when checking argument)"}


def test_the_same_fault_in_other_words_is_no_disagreement():
    real = {"error": "RuntimeError: Expected all tensors to be on the same device, but got mat1 is on cpu"}
    assert disagreements({"a": [MIXED, RIGHT], "needs two": []}, {"a": [real, RIGHT]}) == []


def test_another_fault_or_value_is_one():
    real = {"a": [{"error": "RuntimeError: CUDA error"}, {"value": {"devices": ["cpu"]}}], "b": []}
    assert len(disagreements({"a": [MIXED, RIGHT], "b": [RIGHT, RIGHT]}, real)) == 4
