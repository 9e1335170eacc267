"""The `committee` command: one file a command, which parses, calls the library and prints."""
