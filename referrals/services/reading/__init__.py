"""One reader's way through a case, from opening it to its replay."""
