"""A reader for each source, in the format in which it is published."""
