EXPECTED = [0, 1, 2, 3]


def probe() -> object:
    from accelerate import Accelerator
    from accelerate.data_loader import prepare_data_loader
    from torch.utils.data import DataLoader

    Accelerator(cpu=True)
    loader = prepare_data_loader(DataLoader(range(4), 4, shuffle=True), use_seedable_sampler=True)
    return sorted(next(iter(loader)).tolist())
