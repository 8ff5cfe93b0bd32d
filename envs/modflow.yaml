# The MODFLOW engines.
channels:
  - conda-forge
dependencies:
  - python=3.14
  - arviz-stats>=1.3
  - emcee>=3.1
  - filelock>=3.16
  - flopy>=3.9.3
  - modflow6>=6.7,<7
  - netcdf4>=1.7
  - numba>=0.68
  - numpy>=2.5
  - pandas>=3
  - platformdirs>=4
  - py-rattler
  - psutil>=6
  - pyamg>=5.3
  - pydantic>=2.12
  - scikit-learn>=1.9
  - scipy>=1.18
  - threadpoolctl>=3.5
  - xarray>=2026.9
  - pip
  - pip:
      - gstools>=1.7
