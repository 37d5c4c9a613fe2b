"""A study's protocol, its people and its progress."""
