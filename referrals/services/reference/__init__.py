"""A study's reference standard, and the panel that settles it."""
