"""Reads a project: its dependency files and its code, and what they resolve to."""
