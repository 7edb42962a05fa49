# What scripts/lint needs, on top of environment.yml and environment-dev.yml.
name: restir
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - clang-format=22
  - clang-tools=22
  # clang-tidy finds the compiler's own headers only beside a clang of its version.
  - clangxx=22
  - compiler-rt=22
  - pip
  - pip:
      - ruff>=0.17,<0.18
      - mypy>=2.5,<3
