"""The long run, which `make fuzz` starts."""

import argparse
import itertools
import sys

from harness import new_database, running_postgres

from .batch import run_batch


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--queries", type=int, default=100_000, help="how many to compare")
    parser.add_argument("--seed", type=int, default=1, help="of the first batch")
    parser.add_argument("--no-shrink", action="store_true", help="print failures as they are")
    args = parser.parse_args()
    compared = failed = 0
    with running_postgres() as port:
        postgres = new_database(port)
        for seed in itertools.count(args.seed):
            outcome = run_batch(postgres, seed, not args.no_shrink)
            compared += outcome.compared
            failed += len(outcome.reports)
            for report in outcome.reports:
                print(report, end="\n\n")
            print(f"seeds {args.seed}-{seed}: {compared} queries, {failed} differ", flush=True)
            if compared >= args.queries:
                return 1 if failed else 0


sys.exit(main())
