"""TPC-H's queries at a tiny scale, all maintained at once, against PostgreSQL."""

from tpch_workload import VIEWS, Workload


def test_every_view_follows_inserts_and_deletes(server, postgres):
    workload = Workload(server, postgres, scale=0.01, seed=1)
    workload.load()
    workload.create_views(server)
    workload.create_views(postgres)
    first = workload.check()
    changed = set()
    for restart in (server.crash_and_restart, server.restart):
        workload.churn(0.2)
        restart()
        workload.add_orders(1)
        changed |= {view for view, rows in workload.check().items() if rows != first[view]}
    assert changed == set(VIEWS), "the data is too small to test some views"
