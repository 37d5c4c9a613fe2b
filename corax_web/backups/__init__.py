"""Backups: one zip file with every table as of one moment, and the files that its rows name."""
