version: 2

build:
  os: ubuntu-24.04
  tools:
    python: "3.12"
  # The city tutorial runs SUMO.
  apt_packages: [libgl1, libx11-6, libxext6, libxrender1, libatomic1]
  jobs:
    pre_install:
      - pip install torch==2.13.0 --index-url https://download.pytorch.org/whl/cpu

python:
  install:
    - method: pip
      path: .
      extra_requirements: [docs]

sphinx:
  configuration: docs/conf.py
  fail_on_warning: true
