"""Speed and memory, as ratios within one run. `python -m lab bench` runs them."""
