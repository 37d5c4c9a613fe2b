"""A whole study in one file, which another site imports. docs/formats.md has the format."""
