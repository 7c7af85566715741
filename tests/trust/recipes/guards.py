from tests.support.writes import Write, recipe


@recipe("POST /api/v1/tests/cases")
def keep_cases():
    return Write("/api/v1/tests/cases?build=rc1", {"cases": [{"name": "test_kill", "state": "failed"}]})


@recipe("POST /api/v1/tests")
def keep_a_report():
    return Write("/api/v1/tests?build=rc1", '<testsuite><testcase name="test_kill"/></testsuite>')
