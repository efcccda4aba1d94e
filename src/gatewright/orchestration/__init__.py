"""The only package that knows of Prefect and Dask. It imports neither until one is needed."""
