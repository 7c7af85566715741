"""The sign-in backend, under the path that stored sessions hold."""

from allauth.account.auth_backends import AuthenticationBackend


class Backend(AuthenticationBackend):  # type: ignore[misc]
    """The sign-in backend, under the name that stored sessions know.

    A session holds the path of the backend that signed it in, so another path would sign everyone out.
    """
