"""`hfpatch lock`: every package pinned as of the project's own day."""
