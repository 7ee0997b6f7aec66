"""Taking in what others write in `.auwai/`: the JSONL files, and the hook's spool."""
