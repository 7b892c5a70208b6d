"""The file of stored reads, in its current version and in those that were released."""
