"""What the maps of the Quake engines have in common: archives, lumps, entities, doors, lifts and trains."""
