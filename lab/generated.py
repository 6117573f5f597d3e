"""Writes every file that follows from the matrix: the index, the stacks of the quick tests, and the pages."""

from lab import catalogue, index
from lab.cache import CHECKOUT
from lab.pages import compatibility
from lab.sweep import cover


def write() -> None:
    index.write(CHECKOUT)
    for file, text in cover.files().items():
        file.write_text(text)
    compatibility.write()
    for file, text in catalogue.pages().items():
        file.write_text(text)


if __name__ == "__main__":
    write()
