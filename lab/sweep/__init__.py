"""The probes against the matrix: at the edges of each range, and on every release."""
