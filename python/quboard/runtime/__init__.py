"""Where jobs run: the worker process, its deadline and events, and tasks on cores or Dask."""
