"""What a bulk import is given: a manifest, and the paths by which it names files."""
