"""Token ids to co-occurrence matrices, and the files that hold them."""
