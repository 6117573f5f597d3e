import copy
import gc
import itertools
import pickle
import weakref

import pytest
import torch
from accelerate import data_loader, state

from hfpatch.bugs.accelerate._probe_updates import updates_in
from tests.stack import here
from tests.stack.loops import Stream, alone_and_with_all, on_cpu, prepare, untouched


def nothing(batch):
    return None


@pytest.mark.needs("empty-dataloader-yields-nothing")
def test_an_empty_loader_yields_nothing_and_a_batch_of_none_still_comes():
    accelerator = on_cpu(gradient_accumulation_steps=2)

    def nones():
        return [list(prepare(kind(length), collate_fn=nothing)) for kind in (range, Stream) for length in (1, 2)]

    assert untouched(nones) == [[None], [None, None]] * 2
    for _ in alone_and_with_all("empty-dataloader-yields-nothing"):
        for kind, rank in itertools.product((range, Stream), (None, 1)):
            assert list(prepare(kind(0), rank=rank)) == []
            assert list(prepare(kind(3), rank=rank, batch_size=4, drop_last=True, split=True)) == []
            if here.has("accelerate >=0.16.0"):
                assert list(data_loader.skip_first_batches(prepare(kind(4), rank=rank), 2 if rank else 4)) == []
        assert getattr(accelerator.gradient_state, "active_dataloader", None) is None
    assert updates_in(accelerator, prepare(range(3)), after=lambda _: list(prepare(range(0)))) == [2, 3]

    with_workers = prepare(range(0), num_workers=1, persistent_workers=True)
    assert list(with_workers) == list(with_workers) == []


@pytest.mark.needs("empty-dataloader-yields-nothing")
def test_the_first_batch_is_not_kept_and_errors_pass():
    on_cpu()
    batches = iter(prepare(range(8)))
    first = weakref.ref(next(batches))
    next(batches)
    assert first() is None
    with pytest.raises(AttributeError, match="no_such_field"):
        list(prepare(range(8), collate_fn=lambda batch: batch.no_such_field))


@pytest.mark.needs("empty-dataloader-yields-nothing")
def test_nothing_is_on_the_loader_when_workers_would_pickle_it():
    class Pickling(Stream):
        def __iter__(self):
            assert "_get_iterator" not in {**vars(loader), **vars(getattr(loader, "base_dataloader", loader))}
            return super().__iter__()

    on_cpu()
    loader = prepare(Pickling(2))
    assert len(list(loader)) == 2


@pytest.mark.needs("abandoned-dataloader-is-freed")
def test_a_loader_that_is_left_early_is_freed_and_nothing_else_changes():
    accelerator = on_cpu(gradient_accumulation_steps=4)

    def peeking():
        accelerator.step, test = 0, prepare(range(3))
        updates = updates_in(accelerator, prepare(range(6)), after=lambda _, test=test: next(iter(test)))
        updates += updates_in(accelerator, test) + updates_in(accelerator, range(5))
        del test
        return updates + updates_in(accelerator, range(5))

    untouched(peeking, disable="accumulation-survives-evaluation")
    for _ in alone_and_with_all("abandoned-dataloader-is-freed"):
        for dispatch in (False, True):
            loader = prepare(Stream(8), dispatch)
            alive = weakref.ref(loader.dataset)
            next(iter(loader))
            assert len(list(loader)) == 8
            del loader
            gc.collect()
            assert alive() is None


@pytest.mark.needs("abandoned-dataloader-is-freed")
def test_the_entries_of_freed_loaders_do_not_pile_up():
    references = on_cpu().gradient_state.dataloader_references
    before = len(references)
    for _ in range(6):
        next(iter(prepare(range(8))))
        gc.collect()
    assert len(references) <= before + 2


@pytest.mark.needs("abandoned-dataloader-is-freed")
def test_what_refers_to_such_a_loader_still_pickles_without_hfpatch():
    on_cpu()
    kept = prepare(range(8))
    next(iter(kept))
    next(iter(prepare(range(8))))
    data = pickle.dumps(kept)
    assert b"hfpatch" not in data
    assert len(list(pickle.loads(data))) == len(list(copy.deepcopy(kept))) == 8


def shares(inputs, ranks, padded=False):
    process, found = state.PartialState(), []
    for process.process_index in range(ranks):
        process.num_processes = ranks
        with process.split_between_processes(copy.copy(inputs), apply_padding=padded) as share:
            column = share["b"] if isinstance(share, dict) else share
            assert type(column) is type(inputs["b"] if isinstance(inputs, dict) else inputs)
            found.append([int(each) for each in column])
    return found


@pytest.mark.needs("split-between-processes-is-exact")
def test_every_item_goes_to_one_rank_and_a_fair_split_stays_as_it_is():
    on_cpu()
    untouched(lambda: [shares(list(range(7)), 3, padded) for padded in (False, True)] + shares(torch.arange(8), 4))

    def as_dict(items):
        return {"a": list(items), "b": list(items)}

    for _ in alone_and_with_all("split-between-processes-is-exact"):
        for ranks, length in itertools.product((2, 4), (1, 2, 4, 5, 9, 101)):
            items, most = list(range(length)), -(-length // ranks)
            for kind in (list, tuple, as_dict, torch.tensor):
                found = shares(kind(items), ranks)
                assert list(itertools.chain(*found)) == items
                assert max(map(len, found)) == most
            for kind in (list, tuple, as_dict):
                found = shares(kind(items), ranks, padded=True)
                assert sorted(set(itertools.chain(*found))) == items
                assert set(map(len, found)) == {most}

    with pytest.raises(ValueError, match="same length"):
        shares({"a": [1], "b": [1, 2]}, 2)


@pytest.mark.needs("split-between-processes-is-exact", "accelerate >=0.23.0,<1.15.0")
def test_by_default_a_spare_rank_keeps_its_copy(caplog):
    on_cpu()
    assert untouched(lambda: shares([7], 2)) == [[7], [7]]
    assert caplog.text.count("HFPATCH_ENABLE=split-between-processes-is-exact") == 1
