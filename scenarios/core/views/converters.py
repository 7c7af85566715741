"""Any id as one segment of a path."""

import re
from urllib.parse import unquote

from django.urls import register_converter
from django.urls.converters import StringConverter

# Proxies and browsers tidy slashes and dots even when escaped once, so these get a second escape.
# So do the ids that are also the names of our own pages.
_UNSAFE = re.compile(r"[%/\\]|^\.(?=\.?$)|^-$|^n(?=ew$)")


class BugIdConverter(StringConverter):
    def to_python(self, value: str) -> str:
        return unquote(value)

    def to_url(self, value: str) -> str:
        return _UNSAFE.sub(lambda found: f"%{ord(found[0]):02X}", value)


register_converter(BugIdConverter, "bug_id")
