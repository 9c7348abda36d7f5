"""Prints every change to the view `revenue`. Usage: python subscribe.py URL"""

import sys

import psycopg

with psycopg.connect(sys.argv[1], autocommit=True) as connection:
    # stream() yields each row as it arrives; execute() would wait for the last one.
    changes = connection.cursor().stream("SUBSCRIBE (SELECT region, total FROM revenue)")
    for timestamp, diff, region, total in changes:
        print(timestamp, diff, region, total, flush=True)
