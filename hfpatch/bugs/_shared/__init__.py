"""What the bugs of several libraries share, by subject."""
