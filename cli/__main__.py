"""`python -m committee_cli` is the `committee` command."""

from .app import main

main()
