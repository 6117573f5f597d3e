"""Which releases go together, and the environments that hold them."""
