"""From features or embeddings to models and scores."""
