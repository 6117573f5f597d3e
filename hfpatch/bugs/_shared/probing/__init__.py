"""For the probes. A training job never imports these."""
