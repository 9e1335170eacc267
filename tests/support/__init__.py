"""Slow, obvious versions of the fast code, and other helpers of the tests."""
