"""Users' files as people save them: tables, GIS, units and dates."""
