"""A module per corpus: its files in, Kaldi data directories out."""
