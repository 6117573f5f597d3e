"""Probes that train on two GPUs, real or simulated. The differential test runs them beside the shipped ones."""
