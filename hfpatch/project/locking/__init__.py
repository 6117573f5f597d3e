"""Resolves a project as of its own day, through uv."""
