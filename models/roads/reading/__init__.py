"""Users' files to the parts of a road scenario: terrain, cover, classes, roads and areas."""
