"""The audit trail, and erasure."""
