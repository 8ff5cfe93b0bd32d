# The built-in engine, emulators, samplers and reductions.
channels:
  - conda-forge
dependencies:
  - python=3.14
  - arviz-stats>=1.3
  - emcee>=3.1
  - filelock>=3.16
  - netcdf4>=1.7
  - numba>=0.68
  - numpy>=2.5
  - pandas>=3
  - platformdirs>=4
  - psutil>=6
  - pyamg>=5.3
  - pydantic>=2.12
  - scikit-learn>=1.9
  - scipy>=1.18
  - threadpoolctl>=3.5
  - xarray>=2026.9
