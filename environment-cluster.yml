# What `restir compare --scheduler` needs, on top of environment.yml.
name: restir
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - distributed>=2024.1
  - dask-jobqueue>=0.9
