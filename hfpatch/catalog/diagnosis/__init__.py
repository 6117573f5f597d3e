"""From tracebacks to the known bugs and causes behind them."""
