"""How long the watcher holds back when a file of .auwai/ has gone."""

import pytest

from auwai.watch.watcher import wait_out_deletion


@pytest.mark.parametrize(
    ("vanishing", "pauses"),
    [
        (["auwai.sqlite-wal", "auwai.sqlite-shm", ".chunks.jsonl.tmp"], 1),
        (["files.json", "findings.jsonl"], 3),
    ],
)
def test_it_waits_only_while_lasting_files_vanish(tmp_path, vanishing, pauses):
    def pause(seconds):
        for name in vanishing[len(paused) :][:1]:
            (tmp_path / name).unlink()
        (tmp_path / f"new{len(paused)}").touch()
        paused.append(seconds)

    paused = []
    for name in ("auwai.sqlite", *vanishing):
        (tmp_path / name).touch()
    wait_out_deletion(tmp_path, pause)
    assert len(paused) == pauses
