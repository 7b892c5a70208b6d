"""The Julia side: finding it, installing it, and starting it in a worker."""
