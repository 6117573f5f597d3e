from datasets import Dataset

EXPECTED = {"a": [1, 3], "b": [2, 4]}


def probe() -> object:
    def reorder(row: object, index: int) -> object:
        return {name: EXPECTED[name][index] for name in ("ab", "ba")[index]}

    table = Dataset.from_dict({"n": [0, 1]})
    return table.map(reorder, with_indices=True, remove_columns=["n"], writer_batch_size=1)[:]
