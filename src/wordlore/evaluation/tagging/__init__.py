"""Part-of-speech tagging and chunking with a character-CNN BiLSTM-CRF that is initialized from the vectors."""
