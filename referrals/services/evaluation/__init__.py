"""A study's readings against its reference: the dashboard, statistics and report."""
