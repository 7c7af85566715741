"""Making the Markdown of Gitea's issues and comments work on our pages, where its short links would lead nowhere."""

import re
from collections.abc import Iterable
from typing import NamedTuple
from urllib.parse import urljoin

from scenarios.core.markup import code, map_prose
from scenarios.gitea.config import Config

_TOKEN = re.compile(
    r"(?P<code>(?P<ticks>`+)(?!`).{1,2000}?(?<!`)(?P=ticks)(?!`))"
    # Our pages show no image from another site, so an image becomes a link.
    r"|(?P<image>!)?\[(?P<label>[^\[\]]{0,300})\]\(\s*<?(?P<target>[^\s<>()]+)>?"
    r"|(?P<definition>^ {0,3}\[[^\[\]]{1,300}\]:\s*)<?(?P<defined>[^\s<>]+)>?"
    r"""|<(?:img|video)\b[^<>]{0,500}?\bsrc=["'](?P<source>[^\s"'<>()]+)["'][^<>]{0,500}>(?:</video>)?"""
    r"|(?<![^\s(])(?P<repository>[\w.-]{1,100}/[\w.-]{1,100})?#(?P<number>[0-9]{1,10})(?![\w-])"
)


class Asset(NamedTuple):
    """A file that is attached to an issue or a comment in Gitea."""

    name: str
    uuid: str


def with_whole_links(markdown: str, config: Config) -> str:
    """Turn `#2`, and addresses such as `/attachments/…`, into links to Gitea. Code stays as it is."""

    def replace(found: re.Match[str]) -> str:
        if found["target"]:
            label = found["label"] or ("image" if found["image"] else "")
            return f"[{label}]({_whole(found['target'], config)}"
        if found["defined"]:
            return found["definition"] + _whole(found["defined"], config)
        if found["source"]:
            return f"[attachment]({_whole(found['source'], config)})"
        if found["number"]:
            return f"[{found[0]}]({config.url}/{found['repository'] or config.repository}/issues/{found['number']})"
        return found[0]

    return map_prose(markdown, lambda line: _TOKEN.sub(replace, line))


def _whole(address: str, config: Config) -> str:
    """Make a relative address absolute.

    Gitea starts an address at the repository's page, even one with a slash in front.
    """
    if re.match(r"[a-zA-Z][a-zA-Z0-9+.-]*:|//|#", address):
        return address
    address = address.removeprefix("/")
    if address.startswith("attachments/"):
        return f"{config.url}/{address}"
    return urljoin(config.page_url(""), f"./{address}")


def list_of_assets(markdown: str, assets: Iterable[Asset], config: Config) -> str:
    """Return a list of links to those attached files that the text does not link to itself."""
    unnamed = [asset for asset in assets if asset.uuid not in markdown]
    return "\n".join(f"- [{code(asset.name)}]({config.url}/attachments/{asset.uuid})" for asset in unnamed)
