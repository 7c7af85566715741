"""Telling Gitea's webhook deliveries from anyone else's requests."""

import hmac


def is_signed(body: bytes, signature: str, secret: str) -> bool:
    """Say whether a webhook's body has the right signature.

    Without a secret nothing is signed, since anyone could compute that signature.
    """
    expected = hmac.new(secret.encode(), body, "sha256").hexdigest()
    return bool(secret) and hmac.compare_digest(expected.encode(), signature.encode(errors="replace"))
