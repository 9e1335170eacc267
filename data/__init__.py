"""Files that ship with the package; read them with `importlib.resources`."""
