"""One reader for each kind of file that names requirements."""
