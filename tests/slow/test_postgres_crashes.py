"""A PostgreSQL source under pgbench, while both servers crash again and again."""

from postgres_cdc import own_postgres, transfer_through_crashes


def test_money_is_kept_through_many_crashes(server, tmp_path):
    with own_postgres() as upstream:
        transfer_through_crashes(server, upstream, tmp_path, rounds=15)
