"""Tests of scores against a design. Nothing here knows where the scores come from, or of any file."""
