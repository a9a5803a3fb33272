# A Dask cluster; with no address, a local one
kind: dask
address: null
