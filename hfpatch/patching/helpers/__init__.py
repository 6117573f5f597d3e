"""What the patches of several libraries share."""
