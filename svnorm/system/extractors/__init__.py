"""From audio to features or embeddings, by the kind that a description names."""
