"""The experiments of the HYPER and HybridMiner papers, on any directory of FIMI files."""
