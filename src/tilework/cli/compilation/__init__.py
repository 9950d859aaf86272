"""Compile kernels on all cores: `workers` starts processes that run the small `jobs`."""
