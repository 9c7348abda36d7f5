"""Longer runs of the windowed views, with more seeds. SEEDS in the environment says how many."""

import os

import pytest

from windowed_views import run_over_kafka, run_over_tables

SEEDS = range(2, 2 + int(os.environ.get("SEEDS", "2")))


@pytest.mark.parametrize("seed", SEEDS)
def test_over_tables(server, postgres, seed):
    run_over_tables(server, postgres, seed, steps=40, checks=4)


@pytest.mark.parametrize("seed", SEEDS)
def test_over_kafka(server, postgres, kafka, create_source, seed):
    run_over_kafka(server, postgres, kafka, create_source, seed, steps=30, checks=3)
