"""One real job over the combinations that a fresh install brings, without and with hfpatch."""
