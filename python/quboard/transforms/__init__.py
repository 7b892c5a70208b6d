"""From one Model to another, each with its way back."""
