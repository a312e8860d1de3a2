"""Reading a corpus: from files and Python objects to documents, token ids and a vocabulary."""
