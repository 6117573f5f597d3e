"""Reads files that somebody else has written, without running their code or leaving their folder."""
