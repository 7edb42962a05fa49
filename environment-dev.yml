# What the tests need, on top of environment.yml.
name: restir
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - doctest
  - pytest
  - pytest-xdist
  - pillow
  - nbclient
  - ipykernel
  - ccache
  - libllvm22 # for mitransient
  - pip
  - pip:
      - playwright
      - mitsuba>=3.9,<3.10 # mitransient refuses 3.10
      - mitransient>=1.3,<1.4
