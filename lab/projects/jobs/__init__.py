"""For each project, a short job that imports and calls what its training code does."""
