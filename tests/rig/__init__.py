"""The real parts that tests run against: web servers, S3, Dask and the command itself."""
