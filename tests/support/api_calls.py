"""Calling the API with JSON. PYTEST_DONT_REWRITE"""

import json

import pytest


@pytest.fixture
def call(api):
    """call("PUT /bugs/bug-1/issue", {"issue": 7}) gives the answer, which must succeed or have `status`."""

    def send(line, body=None, status=None):
        method, path = line.split(" ", 1)
        content_type = "text/plain"
        if isinstance(body, dict):
            body, content_type = json.dumps(body), "application/json"
        response = api.generic(method, f"/api/v1{path}", body or "", content_type)
        assert response.status_code == status or (status is None and response.status_code < 300), response.content
        if response.content and response["Content-Type"].startswith("application/json"):
            return response.json()
        return response.content

    return send
