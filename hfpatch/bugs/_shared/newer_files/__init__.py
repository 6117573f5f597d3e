"""Files from newer releases."""
