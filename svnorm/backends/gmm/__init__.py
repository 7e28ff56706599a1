"""The GMM-UBM back end, with diagonal covariances and mean-only adaptation."""
