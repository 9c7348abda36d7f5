"""A batch is a scenario and its queries, all decided by one seed."""

import random
from typing import NamedTuple

from .queries import random_query
from .runner import expected_answers, find_failures
from .schema import random_scenario
from .shrink import script, shrink

BATCH_SIZE = 200


class Outcome(NamedTuple):
    compared: int
    reports: list


def run_batch(postgres, seed, shrinking=True):
    rng = random.Random(seed)
    scenario = random_scenario(rng)
    queries = [random_query(rng, scenario.tables) for _ in range(BATCH_SIZE)]
    expected = expected_answers(postgres, scenario, queries)
    assert len(expected) > BATCH_SIZE * 0.8, f"PostgreSQL answers few queries of seed {seed}"
    failures = find_failures(scenario, expected)
    if shrinking:
        failures = [shrink(postgres, scenario, failure) for failure in failures]
    reports = [f"-- Seed {seed}\n{script(scenario, failure)}" for failure in failures]
    return Outcome(len(expected), reports)
