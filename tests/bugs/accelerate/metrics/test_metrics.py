import itertools

import pytest
import torch
from accelerate import data_loader
from torch.utils.data import BatchSampler, SubsetRandomSampler

from hfpatch.bugs.accelerate.metrics._probing import gathered
from tests.stack import here
from tests.stack.forks import in_fork, on_two_ranks
from tests.stack.loops import Stream, alone_and_with_all, on_cpu, prepare, untouched

each_launch = pytest.mark.parametrize("launch", [in_fork, on_two_ranks], ids=["one-process", "two-ranks"])


class SizedStream(Stream):
    def __len__(self):
        return self.length


def batches_of_four(accelerator, dataset, split=False, **options):
    """Four samples in each step, over all ranks."""
    return prepare(dataset, split=split, batch_size=4 if split else 4 // accelerator.num_processes, **options)


@pytest.mark.needs("gather-metrics-respects-drop-last")
@each_launch
def test_with_drop_last_the_last_batch_is_whole(launch):
    def process():
        accelerator = on_cpu()
        assert untouched(lambda: gathered(accelerator, batches_of_four(accelerator, range(9)))) == list(range(9))
        for _ in alone_and_with_all("gather-metrics-respects-drop-last"):
            loaders = [
                batches_of_four(accelerator, kind(9), split, dispatch=dispatch, drop_last=True)
                for kind, split, dispatch in itertools.product((range, SizedStream), (False, True), (False, True))
                if not (split and dispatch) or here.has("accelerate >=0.16.0")
            ]
            own = BatchSampler(range(9), 4 // accelerator.num_processes, drop_last=True)
            for loader in [*loaders, prepare(range(9), batch_sampler=own)]:
                assert gathered(accelerator, loader) == list(range(8))
            assert gathered(accelerator, batches_of_four(accelerator, range(9))) == list(range(9))

    launch(process)


@pytest.mark.needs("gather-metrics-keeps-even-batch")
def test_a_dataset_that_divides_evenly_keeps_its_last_batch():
    def rank():
        accelerator = on_cpu()
        assert untouched(lambda: gathered(accelerator, batches_of_four(accelerator, range(7)))) == list(range(7))
        for _ in alone_and_with_all("gather-metrics-keeps-even-batch"):
            for split, drop_last in itertools.product((False, True), repeat=2):
                loader = batches_of_four(accelerator, range(8), split, drop_last=drop_last)
                assert gathered(accelerator, loader) == list(range(8))

    on_two_ranks(rank)


@pytest.mark.needs("gather-metrics-trims-objects")
def test_objects_lose_their_padding_and_summaries_lose_nothing():
    def rank():
        accelerator = on_cpu()

        def summaries():
            loader = batches_of_four(accelerator, range(9))
            return [accelerator.gather_for_metrics([{"sum": int(batch.sum())}]) for batch in loader]

        def records(loader):
            rows = ([{"name": str(int(each)), "scores": torch.ones(3)} for each in batch] for batch in loader)
            found = [row for batch in rows for row in accelerator.gather_for_metrics(batch)]
            assert {len(row["scores"]) for row in found} == {3}
            return [int(row["name"]) for row in found]

        def ambiguous():
            for _ in prepare(range(3), batch_size=1):
                if accelerator.gradient_state.end_of_dataloader:
                    totals = accelerator.gather_for_metrics([{"seen": 2}])
            for batch in batches_of_four(accelerator, range(9)):
                columns = accelerator.gather_for_metrics([list(map(str, batch))] * 2)
            return len(totals), len(columns)

        assert [len(each) for each in untouched(summaries)] == [2, 2, 2]
        assert untouched(ambiguous) == (2, 4)
        assert records(prepare(range(3), batch_size=1)) == [0, 1, 2]
        for _ in alone_and_with_all("gather-metrics-trims-objects"):
            for split, dispatch in itertools.product((False, True), repeat=2):
                assert records(batches_of_four(accelerator, range(9), split, dispatch=dispatch)) == list(range(9))
            assert records(batches_of_four(accelerator, Stream(9), dispatch=True)) == list(range(9))
            skipping = data_loader.skip_first_batches(batches_of_four(accelerator, range(9)), 1)
            assert records(skipping) == list(range(4, 9))
        assert records(batches_of_four(accelerator, range(9), drop_last=True)) == list(range(8))

    on_two_ranks(rank)


@pytest.mark.needs("skip-batches-keeps-remainder")
def test_after_skipping_the_last_batch_is_counted_as_without():
    def rank():
        accelerator = on_cpu()

        def rest(dataset, split=False, **options):
            loader = batches_of_four(accelerator, dataset, split, **options)
            return sorted(gathered(accelerator, data_loader.skip_first_batches(loader, 1)))

        def healthy():
            some = rest(range(10), sampler=SubsetRandomSampler(range(8)))
            return len(some), rest(range(8)), rest(range(10), drop_last=True)

        assert untouched(healthy) == (4, [4, 5, 6, 7], [4, 5, 6, 7])
        for _ in alone_and_with_all("skip-batches-keeps-remainder"):
            for split in (False, True):
                assert rest(range(10), split) == list(range(4, 10))
                assert rest(range(10), split, drop_last=True) == list(range(4, 8))
            assert rest(Stream(10), dispatch=True) == list(range(4, 10))
            assert rest(SizedStream(10), drop_last=True) == list(range(4, 8))

    on_two_ranks(rank)


@pytest.mark.needs("reduce-keeps-shape")
@each_launch
def test_reduce_works_element_by_element_once_that_is_asked_for(launch, caplog):
    def process():
        accelerator = on_cpu()
        ranks, mine = accelerator.num_processes, torch.tensor([1.0, 3.0]) + 2 * accelerator.process_index
        if ranks == 1:
            untouched(lambda: accelerator.reduce(torch.tensor(2.0)).item())
            assert "HFPATCH_ENABLE" not in caplog.text
            assert untouched(lambda: accelerator.reduce(mine).item()) == 4
            assert caplog.text.count("HFPATCH_ENABLE=reduce-keeps-shape") == 1
        for _ in alone_and_with_all("reduce-keeps-shape") if ranks == 1 else ["by default"]:
            assert accelerator.reduce({"x": [mine]}, "mean")["x"][0].tolist() == [ranks, ranks + 2]
            assert accelerator.reduce(mine, "sum").tolist() == [ranks * ranks, ranks * (ranks + 2)]
            assert mine[0] == 1 + 2 * accelerator.process_index

    launch(process)
