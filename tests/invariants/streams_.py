"""A stream of datasets yields each row once: in every pass, over ranks and workers, and across two resumes."""

import functools
import itertools
import json
import os
import tempfile

import datasets
import torch
from datasets import Dataset

from tests.invariants.verdicts import DoesNotApply, require

COUNT, SHARDS = 24, 4


def rows(shards):
    yield from ({"n": n} for shard in shards for n in range(shard * 6, shard * 6 + 6))


def generated():
    if not hasattr(datasets.IterableDataset, "from_generator"):
        raise DoesNotApply
    features = datasets.Features({"n": datasets.Value("int64")})
    return datasets.IterableDataset.from_generator(rows, features, gen_kwargs={"shards": list(range(SHARDS))})


def from_table(column="n"):
    table = Dataset.from_dict({column: list(range(COUNT))})
    return _method(table, "to_iterable_dataset")(num_shards=SHARDS)


def from_files():
    folder = tempfile.mkdtemp()
    files = [os.path.join(folder, f"{shard}.jsonl") for shard in range(SHARDS)]
    for shard, name in enumerate(files):
        with open(name, "w") as file:
            file.writelines(f"{json.dumps(row)}\n" for row in rows([shard]))
    return datasets.load_dataset("json", data_files=files, split="train", streaming=True, cache_dir=folder)


def _method(owner, name):
    if not hasattr(owner, name):
        raise DoesNotApply
    return getattr(owner, name)


ALL = list(range(COUNT))
# What is done to a stream, and the rows that it then has.
STEPS = {
    "as it is": (lambda each: each, ALL),
    "mapped": (lambda each: _method(each.map(lambda row: {"m": row["n"]}), "select_columns")(["n"]), ALL),
    "mapped in batches": (lambda each: each.map(lambda batch: batch, batched=True, batch_size=4), ALL),
    "filtered": (lambda each: each.filter(lambda row: row["n"] % 3), [n for n in ALL if n % 3]),
    "cut": (lambda each: each.skip(2).take(17), ALL[2:19]),
    "as tensors": (lambda each: each.with_format("torch"), ALL),
    "joined": (lambda each: datasets.concatenate_datasets([each, each]), ALL * 2),
    "joined and mapped": (lambda each: datasets.concatenate_datasets([each, each]).map(lambda row: row), ALL * 2),
}


def _numbers(stream):
    return [int(row["n"]) for row in stream]


def passes(source, step):
    change, expected = STEPS[step]
    stream = change(source())
    next(iter(stream))  # people look at a row first
    for number in (1, 2):
        found = _numbers(stream)
        require(found == expected, f"pass {number} has {len(found)} of {len(expected)} rows")


def resumed(source, step):
    change, expected = STEPS[step]
    found, state = [], None
    for count in (5, 8, None):
        stream = change(source())
        _method(stream, "state_dict")
        if state is not None:
            stream.load_state_dict(state)
        found += _numbers(itertools.islice(stream, count))
        state = stream.state_dict()
    require(found == expected, f"{len(found)} rows for {len(expected)}, and {len(set(expected) - set(found))} lost")


def shuffled(source):
    stream, orders = source().shuffle(seed=1, buffer_size=4), []
    for epoch in range(2):
        stream.set_epoch(epoch)
        orders.append(_numbers(stream))
        require(sorted(orders[-1]) == ALL, f"epoch {epoch} has {len(orders[-1])} of {COUNT} rows")
    require(orders[0] != orders[1], "each epoch has the same order")


def shared_out(source, ranks):
    try:
        from datasets.distributed import split_dataset_by_node
    except ImportError:
        raise DoesNotApply from None
    found = []
    for rank in range(ranks):
        part = split_dataset_by_node(source().shuffle(seed=1, buffer_size=4), rank, ranks).with_format("torch")
        found += _numbers(torch.utils.data.DataLoader(part, batch_size=None, num_workers=2))
    require(sorted(found) == ALL, f"{len(found)} rows, of which {len(set(found))} differ")


def cut_for_more_workers_than_shards(step, expected):
    part = getattr(_method(Dataset.from_dict({"n": ALL}), "to_iterable_dataset")(), step)(7)
    _method(part._ex_iterable, "split_number")
    found = _numbers(torch.utils.data.DataLoader(part.with_format("torch"), batch_size=None, num_workers=2))
    require(found == expected, f"{len(found)} rows for {len(expected)}")


def skipped_on_each_rank():
    stream = from_table()
    _method(stream.skip(1)._ex_iterable, "split_number")
    from datasets.distributed import split_dataset_by_node

    found = [row for rank in range(2) for row in _numbers(split_dataset_by_node(stream, rank, 2).skip(1))]
    require(len(found) == len(set(found)) == COUNT - 2, f"{len(found)} rows, of which {len(set(found))} differ")


def stored(write, read):
    columns = {"ids": [[1, 2], [], [2**40]], "text": ["a", None, ""], "pair": [{"x": [0.5], "y": True}] * 3}
    folder = tempfile.mkdtemp()
    write(Dataset.from_dict(columns).select([2, 0, 1]), f"{folder}/rows")
    found = read(f"{folder}/rows", folder)[:]
    require(found == {name: [each[n] for n in (2, 0, 1)] for name, each in columns.items()}, "other rows")


def with_trainer(passes_in_a_run):
    from tests.invariants import resumes_

    def data():
        features = [{name: each.tolist() for name, each in row.items()} for row in resumes_.ROWS]
        table = Dataset.from_list(features * (3 // passes_in_a_run))
        return _method(table, "to_iterable_dataset")(num_shards=2).shuffle(seed=1, buffer_size=4)

    resumes_.with_trainer(data)


def side_by_side():
    row = next(iter(datasets.concatenate_datasets([from_table(name) for name in "abc"], axis=1)))
    require(row == dict.fromkeys("abc", 0), f"the first row is {row}")


def columns_in_another_order():
    table = Dataset.from_dict({"a": [1, 3], "b": [2, 4]})
    orders = {1: "ab", 3: "ba"}
    mapped = table.map(
        lambda row: {name: row[name] for name in orders[row["a"]]}, remove_columns=["a", "b"], writer_batch_size=1
    )
    require(mapped[:] == table[:], f"the rows have become {mapped[:]}")


def checks():
    datasets.utils.logging.disable_progress_bar()
    found = {
        "stored on disk": lambda: stored(Dataset.save_to_disk, lambda path, _: datasets.load_from_disk(path)),
        "stored as parquet": lambda: stored(
            Dataset.to_parquet, lambda path, at: Dataset.from_parquet(path, cache_dir=at)
        ),
        "Trainer resumed": functools.partial(with_trainer, 1),
        "Trainer resumed in a later pass": functools.partial(with_trainer, 3),
        "taken by more workers than shards": functools.partial(cut_for_more_workers_than_shards, "take", ALL[:7]),
        "skipped by more workers than shards": functools.partial(cut_for_more_workers_than_shards, "skip", ALL[7:]),
        "skipped on each rank": skipped_on_each_rank,
        "three side by side": side_by_side,
        "columns in another order": columns_in_another_order,
    }
    for source in (generated, from_table, from_files):
        for check, step in itertools.product((passes, resumed), STEPS):
            found[f"{check.__name__} {source.__name__} {step}"] = functools.partial(check, source, step)
        found[f"shuffled {source.__name__}"] = functools.partial(shuffled, source)
        for ranks in (2, 3):
            found[f"on {ranks} ranks {source.__name__}"] = functools.partial(shared_out, source, ranks)
    return found
