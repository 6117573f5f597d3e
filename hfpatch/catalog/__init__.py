"""What is known: the matrix, versions and ranges, the gate, and the published releases."""
