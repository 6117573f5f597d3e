"""What each release of a library has removed or moved, and how much public code uses it."""
