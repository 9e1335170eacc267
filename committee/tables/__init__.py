"""Users' tables: read with every fault named by column and line, and written as plain text."""
