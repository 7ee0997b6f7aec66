"""What a file is for. `generated` and `vendor` leave the coverage, so they need clear signs."""

import re

from auwai.formats import own_reports
from auwai.indexer import patterns
from auwai.indexer.languages import SYNTAXES, language_of, set_of
from auwai.repo import Config

_VENDOR_FOLDERS = set_of(
    "vendor vendored _vendor _vendored third_party third-party thirdparty 3rdparty node_modules"
    " bower_components site-packages"
)
# "vendor" is also a word of many applications. It is a clear sign only at the top, or below these.
_ASSET_FOLDERS = set_of("assets static public wwwroot")
_NOT_CODE = set_of("markdown rst asciidoc text html css xml csv json yaml toml ini")
_LOCK_FILES = set_of(
    "package-lock.json npm-shrinkwrap.json pnpm-lock.yaml packages.lock.json go.sum go.work.sum"
    " package.resolved pylock.toml .terraform.lock.hcl"
)
_GENERATED_ENDINGS = set_of(
    ".lock .lockfile .min.js .min.mjs .min.css .js.map .mjs.map .cjs.map .css.map .ts.map"
    " .pb.go .pb.cc .pb.h _pb2.py _pb2.pyi _pb2_grpc.py .designer.cs .g.cs .g.dart .weaudit"
)
_TEST_FOLDERS = set_of(
    "test tests __tests__ __mocks__ __snapshots__ testdata e2e selftests androidtest unittests"
)
_DOCS_FOLDERS = set_of("doc docs documentation")
_DOCS_NAMES = set_of(
    "readme license licence copying notice authors contributors changelog changes news history"
    " contributing maintainers credits"
)
_CONFIG_LANGUAGES = set_of("json yaml toml ini dockerfile make cmake")
_CONFIG_NAMES = set_of(
    "go.mod go.work gemfile podfile pipfile pom.xml manifest.in codeowners kconfig kbuild"
)

_TEST_NAME = re.compile(
    r"^(?:test_.*|tests?|conftest)\.\w+$|[._-](?:test|spec|unittest)\.\w+$"
    r"|[a-z0-9]Tests?\.(?:java|kt|cs|php|swift|scala)$"
)
_CONFIG_NAME = re.compile(
    r"\.(?:conf|properties|csproj|sln|gradle|gradle\.kts|config\.[cm]?[jt]s)$"
    r"|^(?:requirements|constraints).*\.txt$"
)
_COMMENT = re.compile(rb"\s*(?://|#|/\*|\*|<!--|--|;|\"\"\")")
_GENERATED_NOTICE = re.compile(
    rb"\W*(?:@generated\b|<auto-?generated"
    rb"|(?:code |this (?:\w+ ){0,2}(?:is|was|has been) )?(?:auto(?:matically)?[- ]?)?generated\b)",
    re.IGNORECASE,
)
_HANDS_OFF = re.compile(rb"@generated|<auto-?generated|do not (?:\w+ )?(?:edit|modify)", re.I)
_HEADER_LINES = 30
_MINIFIED_LINE = 1000


def scope_of(path: str, lines: list[bytes], config: Config) -> str:
    for scope, globs in config.scope_globs.items():
        if patterns.match(tuple(globs), path):
            return scope
    *folders, name = path.lower().split("/")
    language = language_of(path)
    if _is_vendored(folders):
        return "vendor"
    if name in _LOCK_FILES or name.endswith(tuple(_GENERATED_ENDINGS)):
        return "generated"
    if not is_code(path, b"".join(lines[:1])) and own_reports.is_report(lines):
        return "generated"
    if _says_generated(lines) or (language in ("javascript", "css") and _is_minified(lines)):
        return "generated"
    if not _TEST_FOLDERS.isdisjoint(folders) or (
        language in SYNTAXES
        and (_TEST_NAME.search(path.rpartition("/")[2]) or folders[:1] == ["spec"])
    ):
        return "test"
    if name in _CONFIG_NAMES or _CONFIG_NAME.search(name):
        return "config"
    if language in ("markdown", "rst", "asciidoc"):
        return "docs"
    if not _DOCS_FOLDERS.isdisjoint(folders[:1]) and not is_code(path, b"".join(lines[:1])):
        return "docs"
    if language in ("", "text") and re.split(r"[.-]", name)[0] in _DOCS_NAMES:
        return "docs"
    if language in _CONFIG_LANGUAGES or name.startswith("."):
        return "config"
    return "source"


def is_code(path: str, start: bytes = b"") -> bool:
    """Whether the name, or the `start` of the content, is that of a program."""
    language = language_of(path)
    return language not in _NOT_CODE if language else start.startswith(b"#!")


def _is_vendored(folders: list[str]) -> bool:
    for index, folder in enumerate(folders):
        if folder == "vendor":
            is_go_module = "." in "".join(folders[index + 1 : index + 2])  # vendor/github.com/
            if index == 0 or is_go_module or not _ASSET_FOLDERS.isdisjoint(folders[:index]):
                return True
        elif folder in _VENDOR_FOLDERS:
            return True
    return False


def _says_generated(lines: list[bytes]) -> bool:
    """Whether the comments before any code say both "generated" and "do not edit"."""
    header = []
    for line in lines[:_HEADER_LINES]:
        if _COMMENT.match(line):
            header.append(line[:300])
        elif line.strip() and not line.startswith(b"<?"):
            break
    return any(map(_GENERATED_NOTICE.match, header)) and any(map(_HANDS_OFF.search, header))


def _is_minified(lines: list[bytes]) -> bool:
    """Nearly all of it is in very long lines, dense with code rather than with one literal."""
    long = b"".join(line for line in lines if len(line) > _MINIFIED_LINE)
    dense = long.count(b";") + long.count(b"{") > len(long) / 200
    return dense and len(long) > 0.9 * sum(map(len, lines))
