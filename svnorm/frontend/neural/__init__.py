"""Embeddings from a pretrained network."""
