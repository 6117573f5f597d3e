from __future__ import annotations

EXPECTED = [750, 500, 250, 0]


def probe() -> list[int]:
    from diffusers import DDIMScheduler

    scheduler = DDIMScheduler()
    scheduler.set_timesteps(4)
    return scheduler.timesteps.tolist()
