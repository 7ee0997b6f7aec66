import os
import shutil
import subprocess

import pytest

from auwai.errors import InputError
from auwai.git.working_tree import WorkingTree
from auwai.indexer.discovery import discover, ignored_folders
from auwai.repo import Config, Repo


def git(folder, *arguments):
    command = ["git", "-c", "protocol.file.allow=always", "-C", folder, *arguments]
    subprocess.run(command, check=True, capture_output=True)


def write(root, *paths, text="x\n"):
    for path in paths:
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_bytes(text.encode())


def commit(root, *paths):
    write(root, *paths)
    git(root, "init")
    git(root, "add", "-f", *paths)
    git(root, "commit", "-m", "start")


def found(root, only=None, **settings):
    names = discover(Repo(root, Config(**settings)), WorkingTree(root), only)
    return sorted(name for name, skip_reason in names.items() if not skip_reason)


@pytest.fixture(params=["git", "plain"])
def root(request, tmp_path):
    folder = tmp_path / "project"
    folder.mkdir()
    if request.param == "git":
        git(folder, "init")
    return folder


@pytest.mark.parametrize(("bom", "newline"), [("", "\n"), ("\ufeff", "\r\n")])
def test_gitignore_rules_apply_with_and_without_git(root, bom, newline):
    rules = ["*.log", "!keep.log", "/top", "build/", "!build/a", "out/*", "!out/b", "bad\\", "[z-a"]
    write(root, ".gitignore", text=bom + newline.join(rules))
    write(root, "src/.gitignore", text="!debug.log\n/local\n")
    kept = ["keep.log", "out/b", "src/build", "src/debug.log", "src/deep/local", "src/top"]
    write(root, *kept, "a.log", "top", "build/a", "out/a", "src/b.log", "src/local")
    assert found(root) == sorted([".gitignore", "src/.gitignore", *kept])


@pytest.mark.parametrize(
    ("outer", "inner", "kept"),
    [
        ("*\n!*/\n!*.py\n", "", ["a/b/c.py"]),
        ("a/**\n!a/d.log\n.gitignore\n", "", ["a/d.log"]),
        ("*.log\n.gitignore\n", "!b/\n", ["a/b/c.py"]),
        ("b/\n.gitignore\n", "!b/\n", ["a/b/c.py", "a/b/e.log", "a/d.log"]),
        ("a/**/\n.gitignore\n", "", ["a/d.log"]),
    ],
)
def test_negations_mean_the_same_with_and_without_git(root, outer, inner, kept):
    write(root, ".gitignore", text=outer)
    write(root, "a/.gitignore", text=inner)
    write(root, "a/b/c.py", "a/b/e.log", "a/d.log")
    assert found(root) == kept


def test_tracked_files_count_even_when_ignored(tmp_path):
    commit(tmp_path, "build/tracked")
    write(tmp_path, "build/untracked", "new")
    write(tmp_path, ".git/info/exclude", text="build/\n")
    assert found(tmp_path) == ["build/tracked", "new"]
    assert "build" not in ignored_folders(Repo(tmp_path, Config()))


def test_odd_names_come_back_as_they_are(root):
    names = ["160000 x", "a\tb", "a\nb", "caf\u00e9", os.fsdecode(b"caf\xe9"), ":x", "*"]
    write(root, *names)
    assert found(root) == sorted(names)
    for name in names:
        assert found(root, [name]) == [name]


def test_our_own_files_are_never_listed(root):
    ledger = [f"data/ledger{end}" for end in ("", "-wal", "-shm", "-journal", ".v1.backup")]
    write(root, *ledger, "data/ledger.py", ".auwai/config.toml", "sub/.auwai/findings.jsonl")
    assert found(root, database="data/ledger") == ["data/ledger.py"]


def test_symlinks_are_listed_and_not_followed(root, tmp_path):
    write(tmp_path, "outside/secret")
    write(tmp_path, "outside/rules", text="*\n")
    (root / "link").symlink_to(tmp_path / "outside")
    (root / ".gitignore").symlink_to(tmp_path / "outside/rules")
    os.mkfifo(root / "pipe")
    assert found(root) == [".gitignore", "link"]
    assert found(root, ["link/secret", "../outside", str(tmp_path / "outside")]) == []


def test_a_tracked_folder_that_became_a_symlink_is_not_entered(tmp_path):
    root = tmp_path / "project"
    commit(root, "src/deep/a")
    shutil.move(root / "src", tmp_path / "outside")
    (root / "src").symlink_to(tmp_path / "outside")
    assert found(root) == ["src"]


def test_nested_repositories_follow_their_own_rules(root):
    commit(root / "lib/inner", "tracked.log")
    write(root, "lib/inner/.gitignore", text="*.log\ncache/\n")
    write(root, "lib/inner/new", "lib/inner/other.log", "lib/inner/cache/a")
    assert found(root) == [f"lib/inner/{name}" for name in (".gitignore", "new", "tracked.log")]
    assert found(root, ["lib/inner/new"]) == ["lib/inner/new"]
    assert {"lib/inner/.git", "lib/inner/cache"} <= ignored_folders(Repo(root, Config()))


def test_submodules_and_worktrees(tmp_path):
    commit(tmp_path / "library", "lib.c", "other.c")
    main = tmp_path / "main"
    commit(main, "main.c")
    git(main, "submodule", "add", str(tmp_path / "library"), "deps/lib")
    git(main, "commit", "-m", "add")
    git(main, "worktree", "add", str(tmp_path / "second"))
    assert found(main) == [".gitmodules", "deps/lib/lib.c", "deps/lib/other.c", "main.c"]
    assert found(main, ["deps/lib/lib.c"]) == ["deps/lib/lib.c"]
    assert found(tmp_path / "second") == [".gitmodules", "main.c"]


def test_a_root_inside_another_work_tree(tmp_path):
    commit(tmp_path, "package/a")
    write(tmp_path, ".gitignore", text="*.log\ndownloads/\n")
    write(tmp_path, "package/b.log", "downloads/project/c")
    assert found(tmp_path / "package") == ["a"]
    assert found(tmp_path / "downloads/project") == ["c"]


def test_a_repository_that_git_cannot_open_is_walked(tmp_path):
    write(tmp_path, ".git/HEAD", "a", "inner/.git", "inner/b")
    assert found(tmp_path) == ["a", "inner/b"]


def test_only_takes_files_and_folders_literally(root):
    write(root, ".gitignore", text="build/\n")
    write(root, "src/a", "src/b/c", "src2/d", "[ab]", "a", "build/e")
    assert found(root, ["src/"]) == ["src/a", "src/b/c"]
    assert found(root, ["[ab]", "./src/b/c", "missing", "build/e", "s*"]) == ["[ab]", "src/b/c"]
    assert found(root, ["a", *(f"gone{n}" for n in range(500))]) == ["a"]
    assert found(root, []) == []
    assert found(root, ["."]) == found(root)


def test_include_and_exclude(root):
    write(root, "src/a.py", "src/b.c", "src/old/c.py", "lib/src/d.py")
    assert found(root, include=("./src",), exclude=("old/", "*.c")) == ["src/a.py"]
    assert found(root, ["src"], include=("*.py",)) == ["src/a.py", "src/old/c.py"]
    with pytest.raises(InputError, match=r"config\.toml"):
        found(root, exclude=("src\\",))


def test_a_watcher_skips_only_folders_where_nothing_can_appear(root):
    write(root, ".gitignore", text="node_modules/\n*.log\nout/*\n!out/keep\n")
    write(root, "web/node_modules/a/b", "logs/only.log", "out/a", "data/big/c", "src/d")
    folders = ignored_folders(Repo(root, Config(exclude=("data/", "src/*.tmp"))))
    assert folders == {".git", ".auwai", "web/node_modules", "data"}
