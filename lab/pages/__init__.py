"""The generated pages and pictures of the manual."""
