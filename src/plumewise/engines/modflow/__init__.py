"""MODFLOW 6 transport on saved flow, for a user's model and for the `mf6` engine alike."""
