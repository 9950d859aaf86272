"""The best tiles for every tile count (`sweep`), their metrics (`curve`), and its `knee`."""
