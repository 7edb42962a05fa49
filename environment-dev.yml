# What the tests need, on top of environment.yml.
name: restir
channels:
  - conda-forge
  - nodefaults
dependencies:
  - doctest
  - pytest
  - scipy
  - pip
  - pip:
      - mitsuba>=3.6
