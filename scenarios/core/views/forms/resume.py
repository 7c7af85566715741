"""The page that shows a held form to its owner, and sends it on."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.views.decorators.cache import never_cache

from scenarios.core.forms import held
from scenarios.core.views.access import member_view
from scenarios.core.views.base import Request, render_page, user_of
from scenarios.core.views.forms import holding, keys, uploads

# What forms send for their own purposes, and nobody typed.
_UNTYPED = {keys.FIELD, uploads.FIELD, holding.LOST_FIELD, "seen", "shown", "agreed", "offered", "as_of", "stamp"}


@member_view
@never_cache
def held_form(request: Request, pk: int) -> HttpResponse:
    """Show a held form, which goes to its original address with its original key, or discard it."""
    if request.method == "POST":
        held.forget(user_of(request), pk)
        messages.success(request, "The form is discarded.")
        return redirect("home")
    form = held.get_held(user_of(request), pk)
    context = {
        "held": form,
        "typed": [(name, text) for name, text in form.fields if text.strip() and name not in _UNTYPED],
        "files": [uploads.unpack(text)[1] for name, text in form.fields if name == uploads.FIELD],
        "lost_files": [text for name, text in form.fields if name == holding.LOST_FIELD],
    }
    return render_page(request, "core/held.html", context)
