# What building and running restir needs. The other environment-*.yml files add to it.
name: restir
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - cxx-compiler
  - cmake>=3.28
  - ninja
  - embree>=4.4,<5
  - libopenimageio>=3.1,<3.2
  - fmt
  - zlib
  - libdeflate
  - tbb-devel
  - eigen>=5,<6
  - cli11>=2.4
  - nlohmann_json>=3.11
  - pybind11>=3,<4
  - pugixml
  - openimagedenoise>=2.3,<3
  - ffmpeg
  - numpy>=2
  - scipy
  - pandas
  - matplotlib-base>=3.7
  - jinja2>=3
  - pip
  - pip:
      - flip-evaluator>=1.6
