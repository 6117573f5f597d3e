"""`hfpatch verify`, and the workers that run the probes."""
