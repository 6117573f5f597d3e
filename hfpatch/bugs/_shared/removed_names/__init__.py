"""Stands in for what a library has removed."""
