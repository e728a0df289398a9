"""Run batches on Dask. Nothing here knows what an item is."""
