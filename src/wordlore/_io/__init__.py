"""Files, archives, temporary storage, the container format and tables."""
