import html
import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.support.clusters import SAMPLE, large_scenario


@pytest.fixture
def sample(stored):
    return stored(SAMPLE)


def text_of(response):
    assert response.status_code == 200
    return " ".join(html.unescape(re.sub(r"<[^>]+>", "", response.text.replace("</td>", " "))).split())


def workers_in(response):
    return [worker.name for worker, *_ in response.context["rows"]]


def test_the_home_page_is_one_click_from_bug_1800s_before_and_after(client, bundled):
    assert 'href="/scenarios/bug-1800/compare/"' in client.get("/").text
    page = text_of(client.get("/scenarios/bug-1800/compare/"))
    assert "resource mem: value=20684476416.00 used=87960930222080.00" in page
    assert "resource mem: value=20684476416.000000 (19.26 GB) used=87960930222080.000000 (80.00 TB)" in page
    assert "for mem, swp and tmp" in page


@pytest.mark.parametrize(
    ("slug", "before", "after"),
    [
        ("bug-1590", "resource type: total=0.00 available=0.00", "resource type: value=X86_64"),
        ("bug-1593", "resource cpus: total=56.00 available=56.00", "value=10.00 used=3.00"),
        ("bug-1590-logs", "before", "resval applied host=pc31v resource=bigmem value=true"),
    ],
)
def test_compare_and_the_bug_page_open_on_the_bugs_own_before_and_after(client, bundled, slug, before, after):
    for path in (f"/scenarios/{slug}/compare/", f"/bugs/{slug}/"):
        page = text_of(client.get(path))
        assert before in page.replace("Before", "before")
        assert after in page


def test_compare_takes_any_two_revisions_and_any_view(client, sample):
    query = {"command": "info resource type", "before": "before-1590", "after": "after-1590"}
    page = text_of(client.get("/scenarios/sample/compare/", query))
    assert "value=X86_64 (reported by 2 worker(s))" in page
    assert "1 of 2 lines changes, for type" in page


def test_a_workers_table_has_its_values_findings_and_gaps(client, sample):
    page = text_of(client.get("/scenarios/sample/workers/pc13v/"))
    for text in ("30.90 GB 33182072832 B", "It may be 80.00 MB", "in the pool", "<unknown wire tag xvalue>"):
        assert text in page
    assert "not reported" in text_of(client.get("/scenarios/sample/workers/pc9v/"))


def test_the_switches_are_read_from_the_url_and_carried_by_links(client, sample):
    response = client.get("/scenarios/sample/workers/pc13v/?form=terminal&units=human&revision=before-1800")
    assert (
        "resource maxmem: value=30.90 GB resource slots: value=16.00 used=4.00 resource mem: value=20684476416.00"
        in text_of(response)
    )
    assert "/scenarios/sample/resources/?units=human&amp;revision=before-1800&amp;form=terminal" in response.text


def test_htmx_gets_only_the_view_and_caches_are_told(client, sample):
    response = client.get("/scenarios/sample/workers/", headers={"HX-Request": "true"})
    assert response.text.lstrip().startswith('<div id="view"')
    assert "HX-Request" in response["Vary"]


@pytest.mark.parametrize(
    ("query", "names"),
    [
        ("", ["pc13v", "pc9v"]),
        ("sort=name", ["pc9v", "pc13v"]),
        ("sort=maxmem", ["pc9v", "pc13v"]),
        ("sort=maxmem&dir=desc", ["pc13v", "pc9v"]),
        ("sort=licenses", ["pc9v", "pc13v"]),
        ("sort=licenses&dir=desc", ["pc9v", "pc13v"]),
        ("sort=type", ["pc9v", "pc13v"]),
        ("sort=nonsense&page=99", ["pc13v", "pc9v"]),
        ("q=aarch", ["pc9v"]),
        ("q=pc&sort=maxmem", ["pc9v", "pc13v"]),
        ("q=PC1", ["pc13v"]),
        ("q=%25", []),
        ("doubtful=1", ["pc13v"]),
    ],
)
def test_the_grid_sorts_by_amount_with_gaps_last_and_searches(client, sample, query, names):
    assert workers_in(client.get(f"/scenarios/sample/workers/?{query}")) == names


def test_the_grid_is_paged_and_shows_the_chosen_columns(client, stored):
    stored(large_scenario("large", 60))
    response = client.get("/scenarios/large/workers/?page=2&col=load3&col=type")
    assert workers_in(response) == [f"node{number:05}" for number in range(50, 60)]
    assert [column.name for column in response.context["columns"]] == ["type", "load3"]


@pytest.mark.parametrize("path", ["", "resources/", "resources/cpus/", "resources/cpus/?form=terminal", "workers/"])
def test_no_page_totals_a_host_based_resource(client, sample, path):
    assert not re.search(r"\b24\b|total", text_of(client.get(f"/scenarios/sample/{path}")))


def test_a_host_based_resource_links_to_its_workers(client, sample):
    response = client.get("/scenarios/sample/resources/cpus/")
    assert "Processors" in response.text
    assert 'href="/scenarios/sample/workers/pc9v/"' in response.text


@pytest.mark.parametrize(("workers", "cut_short"), [(20, False), (21, True)])
def test_a_resource_leaves_a_long_list_of_workers_to_the_grid(client, stored, workers, cut_short):
    stored(large_scenario("large", workers))
    response = client.get("/scenarios/large/resources/mem/?units=raw")
    assert workers_in(response) == [f"node{number:05}" for number in range(20)]
    assert ('href="/scenarios/large/workers/?units=raw&amp;col=mem">See every worker' in response.text) is cut_short


def test_the_trace_shows_what_the_log_sites_do(client, sample):
    page = text_of(client.get("/scenarios/sample/trace/?revision=after-1800"))
    assert "no line for bigmem on pc13v bvalue skips it which=N (non-numeric) logs nothing" in page


@pytest.mark.parametrize("name", ["a.b@c:d/e[0]", "../up", "..", "a//b", "-", "all", "50%?#&", "<i>{{7*7}}"])
def test_every_name_has_a_page_that_its_link_reaches(client, stored, name):
    stored(
        f"slug: s\nresources: [{{name: '{name}', valtype: string}}]\n"
        f"workers: [{{name: '{name}', values: {{'{name}': found}}}}]"
    )
    for kind in ("workers", "resources"):
        listing = client.get(f"/scenarios/s/{kind}/").text
        link = html.unescape(re.search(rf'href="(/scenarios/s/{kind}/[^"]+)"', listing)[1])
        assert "/../" not in link
        assert "found" in text_of(client.get(link))


@pytest.mark.parametrize(
    ("path", "status", "message"),
    [
        ("sampel/", 404, "did you mean 'sample'?"),
        ("sample/workers/nobody/", 404, "has no worker 'nobody'"),
        ("sample/?version=7", 404, "has no version '7'"),
        ("sample/workers/?units=metric", 400, "use one of: both, raw, human"),
        ("sample/compare/?before=yesterday", 400, "no revision 'yesterday'"),
    ],
)
def test_a_wrong_address_is_explained(client, sample, path, status, message):
    response = client.get(f"/scenarios/{path}")
    assert response.status_code == status
    assert message in html.unescape(response.text)


@pytest.mark.parametrize(
    "path",
    [
        "/",
        "/scenarios/",
        *(
            f"/scenarios/s/{view}"
            for view in (
                "",
                "workers/?sort=mem&q=node",
                "workers/node00001/",
                "resources/",
                "resources/mem/",
                "workers/?sort=mem.share&q=mem.used>1%25",
                "map/?group=label0",
                "side-by-side/?worker=node00000&worker=node00001",
                "trace/",
                "compare/",
                "history/",
            )
        ),
    ],
)
def test_query_counts_do_not_grow_with_the_data(client, stored, path):
    def queries(workers, others):
        for number in range(others):
            stored(SAMPLE.replace("sample", f"other-{number}"))
            stored(large_scenario("s", workers + number))
        with CaptureQueriesContext(connection) as captured:
            assert client.get(path).status_code == 200
        return len(captured)

    assert queries(2, 2) == queries(60, 5)
