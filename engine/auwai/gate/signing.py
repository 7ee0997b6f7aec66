"""What `check` says of a signature that is missing, or does not count."""

import shlex
from collections.abc import Iterator
from dataclasses import replace

from auwai.gate.ruling import Reason
from auwai.repo import SIGNERS
from auwai.sharing.signatures import Signatures


def reason(found: Reason, person: str, signatures: Signatures) -> Reason:
    """`found` has a place, and says what was done there."""
    said, doubt = f"{found.message} as {person}", signatures.doubts.get(person)
    if doubt and doubt.key:
        message = f"{said} with an unknown or expired key"
        cure = f"echo {shlex.quote(f'{person} {doubt.key}')} >> {SIGNERS}"
        return replace(found, code="unknown_key", message=message, next=cure, reviewers=[person])
    flaw = f"the signature of the log {doubt.log} is false" if doubt else "that is not signed"
    message = f"{said}, but {flaw}"
    return replace(found, code="unsigned", message=message, next="auwai push", reviewers=[person])


def hints(reasons: list[Reason], signatures: Signatures, branch: str) -> Iterator[str]:
    codes = {each.code for each in reasons}
    if "unsigned" in codes:
        yield (
            "`auwai push` signs what was marked in that clone, once git has `gpg.format ssh` and a "
            "`user.signingkey`. What was marked elsewhere must be marked again."
        )
    for person, doubt in sorted(signatures.doubts.items()):
        if doubt.key and codes == {"finding"}:  # their closing of one may not have counted
            yield (
                f"{person} signed with an unknown or expired key. They run `auwai push --findings` "
                f"with another; or {SIGNERS} on {branch} gets the line `{person} {doubt.key}`"
            )
