# What building and running restir needs. The other environment-*.yml files add to it.
name: restir
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - gxx=16
  - cmake>=4.4
  - ninja
  - embree>=4.4,<5
  - libopenimageio>=3.1,<3.2
  - fmt>=12.2
  - zlib
  - libdeflate
  - tbb-devel>=2023.1
  - eigen>=5,<6
  - cli11>=2.7
  - nlohmann_json>=3.12
  - pybind11>=3.1,<4
  - pugixml
  - openimagedenoise>=2.5,<3
  - ffmpeg
  - numpy>=2
  - scipy
  - pandas
  - matplotlib-base>=3.7
  - jinja2>=3
  - pip
  - pip:
      - flip-evaluator>=1.7
