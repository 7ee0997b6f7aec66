"""Signing with the ssh key that git signs with, and verifying that, through `ssh-keygen`."""

import base64
import os
import re
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from auwai.errors import AuwaiError
from auwai.formats import source
from auwai.git import checkout, command
from auwai.trace import trace

_NAMESPACE = ("-n", "auwai")  # so that no signature of a commit can stand for one of a log
_ARMOUR = re.compile(rb"-----BEGIN SSH SIGNATURE-----([\w+/=\s]+)-----END SSH SIGNATURE-----\s*")
_MAGIC = b"SSHSIG\0\0\0\1"


class SigningError(AuwaiError):
    code = "signing_failed"


class Key(NamedTuple):
    """As git's settings name it."""

    program: str
    file: Path | None
    public: str  # if it has no file, and an agent holds it

    @property
    def name(self) -> str:
        """Another for each key, even at the same path."""
        is_file = self.file and self.file.is_file()
        return source.digest(self.file.read_bytes() if self.file and is_file else b"") + self.public


def configured(root: Path) -> Key | None:
    if command.answer(root, "config", "gpg.format") != "ssh":
        return None
    top = checkout.around(root) or root
    named = command.answer(root, "config", "--type=path", "user.signingkey")
    if not named and (asking := command.answer(root, "config", "gpg.ssh.defaultKeyCommand")):
        printed = subprocess.run(asking, shell=True, cwd=top, capture_output=True).stdout
        if not (named := os.fsdecode(printed).partition("\n")[0].strip()):
            raise SigningError("git's gpg.ssh.defaultKeyCommand gave no key, so nothing was pushed")
    program = command.answer(root, "config", "--type=path", "gpg.ssh.program") or "ssh-keygen"
    if re.match(r"key::|(ssh|ecdsa|sk)-\S+ AAAA", named):
        return Key(program, None, named.removeprefix("key::"))
    return Key(program, top / named, "") if named else None


def sign(key: Key, content: bytes) -> bytes:
    # A file, not standard input, which is left for a passphrase.
    with TemporaryDirectory(prefix="auwai-") as folder:
        signed, public = Path(folder, "head"), Path(folder, "key.pub")
        signed.write_bytes(content)
        public.write_text(key.public + "\n")
        done = _run(key.program, "sign", *_NAMESPACE, "-f", key.file or public, signed)
        made = signed.with_suffix(".sig")
        signature = made.read_bytes() if made.exists() else b""
    if done.returncode or not key_of(signature):
        said = " ".join(done.stderr.decode(errors="replace").split())
        raise SigningError(
            f"signing failed, so nothing was pushed: {said or 'it made no signature'}. "
            "Check `git config user.signingkey`, and that the key is there or in your agent"
        )
    return signature


def key_of(signature: bytes) -> str | None:
    """The key that it names, as `allowed_signers` spells one. None unless it is well formed."""
    armoured = _ARMOUR.fullmatch(signature)
    try:
        body = base64.b64decode(armoured[1] if armoured else b"")
        key, _namespace, _reserved, _hash, _signature = _fields(body.removeprefix(_MAGIC))
        kind = key[4 : 4 + int.from_bytes(key[:4])].decode()
    except ValueError:
        return None
    return f"{kind} {base64.b64encode(key).decode()}" if re.fullmatch(r"[\w@.-]+", kind) else None


def _fields(packed: bytes) -> list[bytes]:
    """Each follows its length."""
    found = []
    while packed:
        end = 4 + int.from_bytes(packed[:4])
        if end > len(packed):
            raise ValueError("it is cut short")
        found.append(packed[4:end])
        packed = packed[end:]
    return found


class Signed(NamedTuple):
    content: bytes
    signature: bytes

    def is_by(self, principal: str, signers: bytes) -> bool:
        return self._ask("verify", signers, *_NAMESPACE, "-I", principal) is not None

    def is_intact(self) -> bool:
        """Whoever made it."""
        return self._ask("check-novalidate", b"", *_NAMESPACE) is not None

    def principals(self, signers: bytes) -> list[str]:
        """For whom its key is listed. That says nothing of the content."""
        return (self._ask("find-principals", signers) or "").split()

    def _ask(self, action: str, signers: bytes, *options: str) -> str | None:
        with TemporaryDirectory(prefix="auwai-") as folder:
            listed, signature = Path(folder, "signers"), Path(folder, "signature")
            listed.write_bytes(signers)
            signature.write_bytes(self.signature)
            files = ("-f", listed, "-s", signature)
            done = _run("ssh-keygen", action, *files, *options, input=self.content)
        return None if done.returncode else done.stdout.decode(errors="replace")


def _run(
    program: str, *arguments: str | Path, input: bytes | None = None
) -> subprocess.CompletedProcess[bytes]:
    trace(f"running {program} -Y {arguments[0]}")
    try:
        return subprocess.run([program, "-Y", *arguments], input=input, capture_output=True)
    except FileNotFoundError:
        raise SigningError(f"signatures need {program}, which is not installed") from None
