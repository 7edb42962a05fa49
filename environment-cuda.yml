# The CUDA compiler, on top of environment.yml, for machines that have no nvcc 13.4 or later on the PATH.
name: restir
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pip
  - pip:
      - nvidia-cuda-nvcc==13.5.*
      - nvidia-cuda-crt==13.5.*
      - nvidia-cuda-runtime==13.5.*
      - nvidia-nvvm==13.5.*
      - nvidia-cuda-cccl>=13.3,<14
