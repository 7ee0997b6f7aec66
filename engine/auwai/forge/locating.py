"""Finding the forge, the token and the pull request, from git's remote and branch."""

import os
import re
import shutil
import subprocess
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

import httpx2

from auwai.forge.base import Forge, PullRequest
from auwai.forge.client import Client, ForgeError
from auwai.forge.gitea import Gitea
from auwai.forge.github import GitHub
from auwai.git import checkout, command

_OURS = ("localhost", "127.0.0.1", "::1")


class Address(NamedTuple):
    site: str  # such as https://github.com
    repository: str  # OWNER/NAME

    @property
    def host(self) -> str:
        return urlsplit(self.site).hostname or ""


def address_of(url: str) -> Address | None:
    """Without any password that the URL has. The site of an ssh remote is on https."""
    scp = re.fullmatch(r"([^/:]{2,}):(?!//)/?(.*)", url)
    parts = urlsplit(f"ssh://{scp[1]}/{scp[2]}" if scp else url)
    folders = parts.path.rstrip("/").removesuffix(".git").split("/")
    if not parts.hostname or len(folders) < 3:
        return None
    site = f"https://{parts.hostname.replace('ssh.github.com', 'github.com')}"
    if parts.scheme in ("http", "https"):
        site = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{'/'.join(folders[:-2])}"
    return Address(site, "/".join(folders[-2:]))


def forge_of(root: Path, remote: str, warn: Callable[[str], None]) -> Forge:
    urls = (
        command.answer(root, "ls-remote", "--get-url", remote),
        command.answer(root, "config", f"remote.{remote}.url"),  # before any `insteadOf`
    )
    if not (address := next(filter(None, map(address_of, urls)), None)):
        raise ForgeError(
            f"the remote {remote} is not on GitHub or Gitea; `auwai push` needs neither", "no_forge"
        )
    address = address._replace(site=os.environ.get("AUWAI_FORGE", "").rstrip("/") or address.site)
    if address.host == "github.com" or address.host.endswith(".ghe.com"):
        api = f"https://api.{address.host}"
    elif _is_gitea(address, warn):
        token = _token(os.environ.get("GITEA_TOKEN"), address, "set GITEA_TOKEN")
        return Gitea(Client(f"{address.site}/api/v1", token, warn), address.repository)
    else:
        api = f"{address.site}/api/v3"
    return GitHub(Client(api, _github_token(address), warn), address.repository)


def _is_gitea(address: Address, warn: Callable[[str], None]) -> bool:
    """It is asked without a token, as each is for one kind only."""
    with closing(Client(f"{address.site}/api/v1", None, warn)) as client:
        try:
            return "version" in (client.get("version") or ())
        except ForgeError as error:
            if isinstance(error.__context__, httpx2.HTTPError):
                advice = "if its pages are at another address, set AUWAI_FORGE to that"
                raise ForgeError(f"{error}; {advice}") from None
            return error.status == 403 and "signed in" in str(error)


def _github_token(address: Address) -> str:
    """A host that only claims to be GitHub must not get the token for github.com."""
    named = (os.environ.get("GH_HOST"), urlsplit(os.environ.get("GITHUB_SERVER_URL", "")).hostname)
    is_meant = address.host in (*named, *_OURS, *["github.com"] * (not any(named)))
    token = os.environ.get("GH_TOKEN") or os.environ.get("GITHUB_TOKEN") if is_meant else None
    if not token and shutil.which("gh"):
        asked = ["gh", "auth", "token", "--hostname", address.host]
        token = subprocess.run(
            asked, capture_output=True, text=True, stdin=subprocess.DEVNULL
        ).stdout
    advice = (
        "set GH_TOKEN" if is_meant else f"if it is GitHub, set GH_TOKEN and GH_HOST={address.host}"
    )
    return _token(token, address, f"{advice}, or run `gh auth login`")


def _token(found: str | None, address: Address, advice: str) -> str:
    if not (token := (found or "").strip()):
        raise ForgeError(f"there is no token for {address.host}; {advice}", "no_token")
    if not re.fullmatch(r"[!-~]+", token):
        raise ForgeError(
            f"the token has a space or a strange character in it; {advice}", "bad_token"
        )
    return token


def pull_request(root: Path, forge: Forge, number: int | None) -> PullRequest:
    """Its head must be checked out: a review of another commit would mislead."""
    head = checkout.head(root)
    branch = command.answer(root, "symbolic-ref", "--quiet", "--short", "HEAD")
    upstream = command.answer(root, "config", f"branch.{branch}.merge")
    if not number and (fetched := re.fullmatch(r"refs/pull/(\d+)/head", upstream)):
        number = int(fetched[1])
    found = _numbered(forge, number) if number else _of_branch(forge, head, branch, upstream)
    if found.head != head:
        raise ForgeError(
            f"pull request {found.number} is at {found.head[:12]}, and you at {str(head)[:12]}; "
            "nothing was posted. Pull its commits and review them, or push yours",
            "head_moved",
        )
    return found


def _numbered(forge: Forge, number: int) -> PullRequest:
    try:
        return forge.pull_request(number)
    except ForgeError as error:
        if error.status != 404:
            raise
        message = f"there is no pull request {number}, or the token may not see the repository"
        raise ForgeError(message, "no_pull_request") from None


def _of_branch(forge: Forge, head: str | None, branch: str, upstream: str) -> PullRequest:
    every = list(forge.open_pull_requests())
    names = (branch, upstream.removeprefix("refs/heads/"))
    by_name = [each for each in every if each.branch in names]
    by_commit = [each for each in every if each.head == head]
    match [each for each in by_commit if each in by_name] or by_commit or by_name:
        case [only]:
            return only
        case []:
            message = f"no open pull request has {branch or 'this commit'}; open one, or pass --pr"
            raise ForgeError(message, "no_pull_request")
        case several:
            numbers = ", ".join(str(each.number) for each in several)
            raise ForgeError(f"pull requests {numbers} all fit; choose with --pr", "ambiguous")
