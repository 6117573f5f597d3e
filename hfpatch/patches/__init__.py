"""One module for each bug, with one function: `apply(patch)`. Modules that start with _ are shared."""
