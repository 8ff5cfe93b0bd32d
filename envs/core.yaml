# The built-in engine, emulators, samplers and reductions.
channels:
  - conda-forge
dependencies:
  - python=3.12
  - arviz-stats>=0.8
  - emcee>=3.1
  - filelock>=3.16
  - netcdf4>=1.7
  - numba>=0.63
  - numpy>=2.2
  - pandas>=2.3
  - platformdirs>=4
  - psutil>=6
  - pyamg>=5.3
  - pydantic>=2.12
  - scikit-learn>=1.7
  - scipy>=1.16
  - threadpoolctl>=3.5
  - xarray>=2025.9
