"""The files on disk, whose chunks are read."""
