"""Users' bytes to plain arrays, tables and geometries, and back. It knows no fishery or road."""
