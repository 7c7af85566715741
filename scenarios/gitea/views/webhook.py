"""Gitea's deliveries. One is only a cue, so a repeated, late or echoed one changes nothing."""

import json

from django.conf import settings
from django.http import HttpResponse, JsonResponse
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST

from scenarios.core.views.access import open_view
from scenarios.core.views.base import Request
from scenarios.gitea.references import MAX_NUMBER
from scenarios.gitea.signature import is_signed
from scenarios.gitea.tracker import cue


@open_view
@csrf_exempt
@require_POST
def receive(request: Request) -> HttpResponse:
    # Gitea shows this answer in the webhook's list of deliveries.
    if not settings.GITEA_WEBHOOK_SECRET:
        return JsonResponse({"detail": "XCEWEB_GITEA_WEBHOOK_SECRET is not set."}, status=403)
    if not is_signed(request.body, request.headers.get("X-Gitea-Signature", ""), settings.GITEA_WEBHOOK_SECRET):
        return JsonResponse({"detail": "The signature does not match XCEWEB_GITEA_WEBHOOK_SECRET."}, status=403)
    try:
        delivery = json.loads(request.body)
    except (ValueError, RecursionError):
        return JsonResponse({"detail": "Set the webhook's content type to application/json."}, status=400)
    match delivery:
        case {"issue": {"number": int(number)}} if 0 < number <= MAX_NUMBER:
            cue(number)
    return HttpResponse(status=204)
