"""Public projects, installed as their users install them."""
