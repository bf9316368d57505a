"""`load` reads cases, `select` chooses, `figures` arranges, `draw` and `report` show them."""
