"""Scripts that check and document the public API."""
