"""Sending a page's form as a browser without JavaScript would."""

from html.parser import HTMLParser
from urllib.parse import urljoin


class Form(HTMLParser):
    """The form of a response that has a button with this text. `fields` holds a list of values by name."""

    def __init__(self, response, button):
        super().__init__()
        self.client, self.address = response.client, response.wsgi_request.get_full_path()
        self._wanted, self._open, self._current = button, None, {}
        self.fields = self._select = None
        self.feed(response.text)
        assert self.fields is not None, f"no form has the button {button!r}"

    def handle_starttag(self, tag, attrs):
        attrs = dict(attrs)
        if tag == "form":
            self._current, self._action = {}, attrs.get("action", "")
        elif tag == "input" and "name" in attrs and attrs.get("type") != "file":
            if attrs.get("type") not in ("checkbox", "radio"):
                self._current.setdefault(attrs["name"], []).append(attrs.get("value") or "")
            elif "checked" in attrs:
                self._current.setdefault(attrs["name"], []).append(attrs.get("value", "on"))
        elif tag == "select":
            self._select = attrs.get("name")
        elif tag in ("textarea", "button", "option"):
            self._open, self._text = attrs, ""

    def handle_data(self, data):
        if self._open is not None:
            self._text += data

    def handle_endtag(self, tag):
        if tag == "select":
            self._select = None  # A datalist has options too.
        if tag not in ("textarea", "button", "option") or self._open is None:
            return
        attrs, self._open = self._open, None
        if tag == "textarea":
            self._current[attrs["name"]] = [self._text.removeprefix("\n").replace("\n", "\r\n")]
        elif tag == "option" and self._select and ("selected" in attrs or self._select not in self._current):
            self._current[self._select] = [attrs.get("value", self._text)]
        elif tag == "button" and self._wanted in (self._text.strip(), attrs.get("aria-label")):
            self.fields = self._current
            self.action = urljoin(self.address, attrs.get("formaction") or self._action).partition("#")[0]
            if "name" in attrs:
                self.fields[attrs["name"]] = [attrs.get("value") or ""]

    def send(self, changes=None, **options):
        return self.client.post(self.action, self.fields | (changes or {}), **options)
