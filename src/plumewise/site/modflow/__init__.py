"""A user's own MODFLOW 6 model, as a study sees it."""
