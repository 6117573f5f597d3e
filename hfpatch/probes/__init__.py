"""One module for each bug: `probe()` exercises it on real library code, and gives `EXPECTED` once it is gone.

A probe knows nothing of the patches, needs no GPU and no network, and runs in a process of its own.
An exception counts as the bug only if the matrix lists its text.
"""
