"""How a change gets onto a live object, and off it again."""
