"""Ids, trials and scores: all that passes from a back end to the methods after it."""
