"""What the probes of several libraries share."""
