"""The command line: options in, tables and progress out."""
