"""A mock OpenID Connect provider on loopback."""

from contextlib import contextmanager

import pytest
from oidc_provider_mock import run_server_in_thread


@contextmanager
def identity_provider():
    """Yields its issuer."""
    with pytest.MonkeyPatch.context() as patch, run_server_in_thread() as server:
        patch.setenv("AUTHLIB_INSECURE_TRANSPORT", "1")
        yield f"http://127.0.0.1:{server.server_port}"
