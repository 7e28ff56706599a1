"""Two-covariance PLDA, in the form of Ioffe (2006) that Kaldi stores."""
