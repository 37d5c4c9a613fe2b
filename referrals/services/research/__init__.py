"""Simulations, and the papers' experiments on a site's own studies."""
