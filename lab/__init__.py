"""Builds real releases on CPU builds of torch and runs hfpatch on them. Not part of the package."""
