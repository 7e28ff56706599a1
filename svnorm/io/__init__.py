"""Audio, Kaldi data directories and arks, text lists and HDF5 archives."""
