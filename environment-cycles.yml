# Cycles, for `scripts/bench peers`. It needs a Python of its own, so this is an environment apart.
name: restir-cycles
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.13
  - libgl
  - libegl
  - libxkbcommon
  - xorg-libsm
  - xorg-libxfixes
  - xorg-libxi
  - xorg-libxrender
  - xorg-libxxf86vm
  - pip
  - pip:
      - bpy>=5.3,<5.4
