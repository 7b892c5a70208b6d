"""A benchmark study: every instance by every solver and seed, stored, checked and summed up."""
