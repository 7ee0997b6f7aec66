"""Everything that runs git, and snapshots of the working tree or of a commit."""
