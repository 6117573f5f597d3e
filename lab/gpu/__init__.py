"""Compares the simulated GPU with a real one."""
