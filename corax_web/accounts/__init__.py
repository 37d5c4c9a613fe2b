"""Accounts: making them, signing in, resetting passwords, and tokens for the API."""
