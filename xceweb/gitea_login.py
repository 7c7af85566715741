"""Settings for signing in with Gitea. The settings module imports this, so it imports no Django."""

from typing import Any

# An empty scope, which is allauth's default, would give a token that can write. Reading issues tells whether a
# newcomer may see the repository.
SCOPE = ["read:user", "read:issue"]


def provider_settings(url: str, client_id: str, client_secret: str) -> dict[str, Any]:
    """Build SOCIALACCOUNT_PROVIDERS. It is empty unless all three are set: with no address, allauth uses gitea.com."""
    url, client_id, client_secret = url.strip().rstrip("/"), client_id.strip(), client_secret.strip()
    if not (url and client_id and client_secret):
        return {}
    return {
        "gitea": {
            "GITEA_URL": url,
            "SCOPE": SCOPE,
            "OAUTH_PKCE_ENABLED": True,
            "APPS": [{"client_id": client_id, "secret": client_secret}],
        }
    }
