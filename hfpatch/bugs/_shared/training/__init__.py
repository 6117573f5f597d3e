"""Data loaders and random states."""
