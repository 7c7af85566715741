"""Whether a build can ship. `policy` decides; the rest gathers its facts, and acts on its answer."""
