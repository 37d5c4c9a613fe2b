"""Getting cases, and readings that were made elsewhere, into a study."""
