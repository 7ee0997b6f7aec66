"""Checkouts of one repository."""

from tests.support import Project


def function(name, value=1):
    return f"def {name}(x):\n    y = x + {value}\n    return '{name}', y\n"


def worktree(project, name):
    other = Project(project.root.parent / name)
    project.git("worktree", "add", "-b", name, str(other.root))
    other.call("index")
    return other


def clone(remote, name, *options):
    other = Project(remote.root.parent / name)
    other.git("clone", *options, remote.root.as_uri(), ".")
    other.git("config", "user.email", f"{name}@example.com")
    other.call("index")
    return other


def bare_remote(project):
    remote = Project(project.root.parent / "remote.git")
    remote.git("init", "--bare")
    remote.git("config", "uploadpack.allowFilter", "true")
    project.git("remote", "add", "origin", str(remote.root))
    project.git("push", "origin", "main")
    return remote


def logs(project, stream="marks"):
    return sorted((project.root / ".git/auwai" / stream).rglob("*.jsonl"))


def counts(project):
    return {each.path: each.read_count for each in project.call("chunks") if each.read}


def texts(project, **options):
    return sorted(each.text for each in project.call("findings", **options))
