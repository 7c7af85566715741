"""The usual settings, and one more route, which no other server has."""

from xceweb.settings import *  # noqa: F403

ROOT_URLCONF = "xceweb.demo.urls"
