"""The answers to writes that came with a key, kept for a day so that a repeat gets the same one."""

import base64
import zlib
from datetime import timedelta

from cryptography.fernet import Fernet
from django.db import transaction
from django.utils import timezone
from django.utils.crypto import salted_hmac

from scenarios.core.models.forms import Receipt

LIFE = timedelta(days=1)


class Slot:
    """Where the answer to one request goes. `identity` is secret and never stored: it names and seals the answer."""

    def __init__(self, identity: str) -> None:
        self.digest = salted_hmac("receipt name", identity, algorithm="sha256").hexdigest()
        seal = salted_hmac("receipt seal", identity, algorithm="sha256").digest()
        self._seal = Fernet(base64.urlsafe_b64encode(seal))

    def read(self) -> bytes | None:
        receipt = Receipt.objects.filter(digest=self.digest, created__gt=timezone.now() - LIFE).first()
        if receipt is None:
            return None
        return zlib.decompress(self._seal.decrypt(bytes(receipt.sealed)))

    def write(self, answer: bytes) -> None:
        sealed = self._seal.encrypt(zlib.compress(answer, level=1))
        with transaction.atomic():
            Receipt.objects.filter(created__lte=timezone.now() - LIFE).delete()
            Receipt.objects.create(digest=self.digest, sealed=sealed)
