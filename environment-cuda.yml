# The CUDA compiler, on top of environment.yml, for machines that have no nvcc 13 on the PATH.
name: restir
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - cuda-version=13.0
  - cuda-nvcc
  - cuda-cudart-dev
  - cuda-cudart-static
