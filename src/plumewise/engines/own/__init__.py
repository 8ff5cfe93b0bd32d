"""Running a user's own MODFLOW 6 model, always in a copy."""
