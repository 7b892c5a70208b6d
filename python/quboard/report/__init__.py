"""Results for people: terminal, pictures and HTML."""
