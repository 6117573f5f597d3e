import os
import tempfile

import pytest
import torch
from accelerate import data_loader, utils
from torch import nn

import hfpatch
from hfpatch.bugs._shared.probing.checkpoints import allow_numpy_state
from hfpatch.bugs.accelerate._probe_updates import updates_in
from tests.stack import here
from tests.stack.forks import in_fork, on_two_ranks
from tests.stack.loops import alone_and_with_all, on_cpu, prepare, untouched

each_launch = pytest.mark.parametrize("launch", [in_fork, on_two_ranks], ids=["one-process", "two-ranks"])


def automatic(folder, **settings):
    return on_cpu(project_config=utils.ProjectConfiguration(folder, automatic_checkpoint_naming=True, **settings))


def round_trip(model, change=lambda: None, **options):
    accelerator, folder = on_cpu(), tempfile.mkdtemp()
    accelerator.prepare(model)
    before = {name: each.clone() for name, each in model.state_dict().items()}
    accelerator.save_state(folder)
    for each in model.state_dict().values():
        each.zero_()
    change()
    accelerator.load_state(folder, **options)
    assert "load_state_dict" not in vars(model)
    return all(torch.equal(model.state_dict()[name], each) for name, each in before.items())


def holding(**tensors):
    module = nn.Module()
    for name, tensor in tensors.items():
        module.register_buffer(name, tensor)
    return module


@pytest.mark.needs("load-state-accepts-tied-weights")
def test_tied_weights_load_and_lost_ones_are_still_missed():
    def one_layer_thrice():
        return nn.Sequential(*[nn.Linear(2, 2)] * 3)

    assert untouched(lambda: round_trip(nn.Linear(2, 2)) and round_trip(one_layer_thrice(), strict=False))
    for _ in alone_and_with_all("load-state-accepts-tied-weights"):
        whole = torch.rand(2, 3)
        assert round_trip(one_layer_thrice())
        assert round_trip(holding(whole=whole, turned=whole.T, row=whole[1]))
        with pytest.raises(RuntimeError, match=r"Missing key.*second"):
            round_trip(holding(first=whole[0], second=whole[1]))
        grown = one_layer_thrice()
        with pytest.raises(RuntimeError, match=r'Missing key[^"]*"new"\.'):
            round_trip(grown, change=lambda grown=grown: grown.register_buffer("new", torch.ones(1)))


@pytest.mark.needs("load-state-accepts-missing-step")
def test_an_older_checkpoint_loads_with_its_random_state(caplog):
    accelerator, folder = on_cpu(), tempfile.mkdtemp()
    accelerator.save_state(folder)
    file, expected = os.path.join(folder, "random_states_0.pkl"), torch.rand(1)
    allow_numpy_state()
    torch.save({name: each for name, each in torch.load(file).items() if name != "step"}, file)

    accelerator.step = 3
    accelerator.load_state(folder)
    assert (torch.rand(1), accelerator.step) == (expected, 3)
    assert "step" not in torch.load(file)

    os.remove(file)
    accelerator.load_state(folder)
    assert "could not be restored" in caplog.text


@pytest.mark.needs("load-state-restores-step")
@each_launch
def test_a_resumed_run_updates_where_it_would_have(launch, tmp_path):
    def process():
        def resumed(batches, saved_with=4, cycle=4):
            first = on_cpu(gradient_accumulation_steps=saved_with)
            updates_in(first, range(batches))
            first.save_state(str(tmp_path))
            second = on_cpu(gradient_accumulation_steps=cycle)
            second.load_state(str(tmp_path))
            return updates_in(second, range(8))

        assert untouched(lambda: (resumed(4), resumed(4, cycle=8), resumed(3, 1))) == ([4, 8], [8], [4, 8])
        for _ in alone_and_with_all("load-state-restores-step"):
            assert resumed(7) == [1, 5]
        hfpatch.deactivate()
        on_cpu(gradient_accumulation_steps=4).load_state(str(tmp_path))
        assert not list(tmp_path.glob(f"*_{os.environ.get('RANK', 0)}.pkl.new"))

    launch(process)


@pytest.mark.needs("load-state-restores-step")
def test_a_checkpoint_that_cannot_be_added_to_is_kept_and_reported(tmp_path, caplog):
    (tmp_path / "random_states_0.pkl.new").mkdir()
    accelerator = on_cpu(gradient_accumulation_steps=4)
    updates_in(accelerator, range(1))
    accelerator.save_state(str(tmp_path))
    accelerator.load_state(str(tmp_path))
    assert "cannot add 'step'" in caplog.text


@pytest.mark.needs("load-state-finds-relative-dir")
def test_the_newest_checkpoint_is_found_under_any_project_dir():
    def newest(folder):
        accelerator = automatic(folder, iteration=9)
        model = accelerator.prepare(nn.Linear(1, 1))
        for value in (9, 10):
            nn.init.constant_(model.weight, value)
            accelerator.save_state()
        nn.init.zeros_(model.weight)
        accelerator.load_state()
        assert accelerator.project_dir == folder
        return model.weight.item()

    assert untouched(lambda: newest(tempfile.mkdtemp())) == 10
    os.chdir(tempfile.mkdtemp())
    for way in alone_and_with_all("load-state-finds-relative-dir"):
        assert newest(f"runs/{way}") == 10


@pytest.mark.needs("total-limit-deletes-oldest")
def test_the_newest_checkpoints_are_kept():
    def kept(first, limit):
        accelerator = automatic(tempfile.mkdtemp(), iteration=first, total_limit=limit)
        for _ in range(5):
            accelerator.save_state()
        assert accelerator.project_configuration.total_limit == limit
        return sorted(int(name[11:]) for name in os.listdir(f"{accelerator.project_dir}/checkpoints"))

    assert untouched(lambda: (kept(0, 2), kept(8, 1), kept(8, None))) == ([3, 4], [12], [8, 9, 10, 11, 12])
    for _ in alone_and_with_all("total-limit-deletes-oldest"):
        assert (kept(8, 2), kept(98, 3)) == ([11, 12], [100, 101, 102])
    assert here.fired() == {"total-limit-deletes-oldest"}


@pytest.mark.needs("load-state-restores-step", "accelerate >=0.16.0")
def test_by_default_the_place_is_restored_only_where_the_data_goes_on_from_it(tmp_path, caplog):
    first = on_cpu(gradient_accumulation_steps=4)
    updates_in(first, range(6))
    first.save_state(str(tmp_path))

    def resumed(batches):
        second = on_cpu(gradient_accumulation_steps=4)
        second.load_state(str(tmp_path))
        assert len(list(prepare(range(3)))) == 3  # an evaluation before training goes on
        return updates_in(second, batches)

    def skipped_by_hand(count):
        return (batch for number, batch in enumerate(prepare(range(14))) if number >= count)

    assert resumed(data_loader.skip_first_batches(prepare(range(14)), 4)) == [4, 8, 10]
    assert resumed(skipped_by_hand(4)) == [4, 8, 10]
    assert resumed(prepare(range(9))) == [4, 8, 9]
    assert "load-state-restores-step" not in caplog.text
    assert resumed(range(8)) == [4, 8]
    assert caplog.text.count("HFPATCH_ENABLE=load-state-restores-step") == 1
    assert resumed(data_loader.skip_first_batches(prepare(range(14)), 6)) == resumed(skipped_by_hand(6)) == [2, 6, 8]
