"""The searches that the token's owner has saved."""

from django.http import HttpRequest
from ninja import Field, Router, Schema, Status

from scenarios.bugs.models import SavedSearch
from scenarios.bugs.saved_searches import forget_search, save_search
from scenarios.core.api import PROBLEMS, MemberAuth, StrictBody, owner_of

router = Router(auth=MemberAuth())


class SavedSearchIn(StrictBody):
    q: str
    sort: str = ""
    is_grouped: bool = False


class SavedSearchOut(Schema):
    name: str
    q: str = Field(validation_alias="query")
    sort: str
    is_grouped: bool


class SavedSearchList(Schema):
    items: list[SavedSearchOut]
    count: int


@router.get("/searches", response=SavedSearchList)
def list_searches(request: HttpRequest) -> dict[str, object]:
    searches = list(SavedSearch.objects.filter(owner=owner_of(request)).order_by("name"))
    return {"items": searches, "count": len(searches)}


@router.put("/searches/{path:name}", response={204: None, **PROBLEMS}, url_name="saved_search")
def save(request: HttpRequest, name: str, body: SavedSearchIn) -> Status[None]:
    save_search(owner_of(request), name, body.q, sort=body.sort, is_grouped=body.is_grouped)
    return Status(204, None)


@router.delete("/searches/{path:name}", response={204: None, **PROBLEMS}, url_name="saved_search")
def forget(request: HttpRequest, name: str) -> Status[None]:
    forget_search(owner_of(request), name)
    return Status(204, None)
