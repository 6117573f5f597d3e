"""What the first release (commit b5a6b8f) offered and wrote. The data files here came from it, and never change."""
