"""An inbox's entry as a mail. It is plain text, so nothing that a user wrote is ever markup."""

from email.header import Header
from email.message import Message
from email.mime.text import MIMEText
from email.utils import format_datetime, make_msgid

from django.urls import reverse
from django.utils import timezone

from scenarios.core.addresses import absolute_url
from scenarios.inbox.models import MailChoice
from scenarios.inbox.reading import EntryView
from scenarios.text import printable

_LONGEST_SUBJECT = 200
_LONGEST_COMMENT = 5_000


def letter_for(view: EntryView, sender: str, recipient: str) -> Message:
    """Write an entry's mail. Someone who may have lost access is told only that there is news."""
    entry, domain = view.entry, sender.partition("@")[2]
    if entry.user.has_lapsed:
        body = f"Sign in with Gitea to read it: {absolute_url(reverse('inbox'))}\n"
        letter = _letter("[xceweb] There is news in your inbox", body, sender, recipient)
    else:
        letter = _letter(_subject(view), _body(view), sender, recipient)
    letter["Date"] = format_datetime(entry.at)
    # The same at each try, so that a mail which is sent twice is known for one.
    letter["Message-ID"] = f"<xceweb.{entry.pk}.{entry.version}.{entry.at:%Y%m%d%H%M%S}@{domain}>"
    if view.bug_count == 1:
        letter["References"] = f"<xceweb.bug.{view.bugs[0].bug.pk}@{domain}>"
    return letter


def confirmation_letter(choice: MailChoice, code: str, sender: str) -> Message:
    """Write the mail that asks whether an address is right. It may reach a stranger, so it names no bug."""
    link = f"{absolute_url(reverse('inbox'))}?code={code}"
    body = f"To get xceweb's mail at this address, open this link and sign in:\n\n{link}\n\n"
    body += "If you did not ask for that, do nothing. No other mail will come.\n"
    letter = _letter("[xceweb] Confirm your address", body, sender, choice.address)
    letter["Date"] = format_datetime(timezone.now())
    letter["Message-ID"] = make_msgid(domain=sender.partition("@")[2])
    return letter


def _letter(subject: str, body: str, sender: str, recipient: str) -> Message:
    letter = MIMEText(body, "plain", "utf-8")
    # Always encoded. Left as it is, a title that looks like an encoded word would be decoded by the reader's program.
    letter["Subject"] = Header(subject, "utf-8", header_name="Subject").encode()
    letter["From"] = f"xceweb <{sender}>"
    letter["To"] = recipient
    letter["Auto-Submitted"] = "auto-generated"  # No out-of-office answers.
    return letter


def _one_line(text: str) -> str:
    return printable(" ".join(text.split()))


def _subject(view: EntryView) -> str:
    if view.bug_count == 1:
        bug = view.bugs[0].bug
        subject = _one_line(f"[{bug.public_id}] {view.summary}: {bug.whole_title}")
    else:
        subject = f"[xceweb] {view.headline}"
    if len(subject) > _LONGEST_SUBJECT:
        return subject[: _LONGEST_SUBJECT - 1] + "…"
    return subject


def _body(view: EntryView) -> str:
    lines = [_one_line(f"{view.entry.actor} {view.way}") + f": {_one_line(view.summary)}", ""]
    for news in view.bugs:
        lines.append(_one_line(f"{news.bug.public_id}: {news.bug.whole_title}"))
        if view.bug_count > 1:
            lines.append(_one_line(", ".join(item.phrase for item in news.items)))
        lines += [absolute_url(news.bug.get_absolute_url()), ""]
    if view.more:
        lines += [f"And {view.more:,} more: {absolute_url(view.url)}", ""]
    if view.entry.comment:
        lines += [*_quotation(view.entry.comment.new), ""]
    lines += ["-- ", f"Your inbox, where you can turn this mail off: {absolute_url(reverse('inbox'))}", ""]
    return "\n".join(lines)


def _quotation(comment: str) -> list[str]:
    if len(comment) > _LONGEST_COMMENT:
        comment = comment[:_LONGEST_COMMENT] + "…"
    return ["> " + printable(line, keep="\t") for line in comment.splitlines()]
