"""The parts of bench/nexmark.py."""
