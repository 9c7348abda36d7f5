"""SQLAlchemy, and pandas over it."""

from decimal import Decimal

import pandas as pd
import pytest
import sqlalchemy as sa
from sqlalchemy import orm


@pytest.fixture
def engine(shop):
    engine = sa.create_engine(shop.url.replace("postgres:", "postgresql+psycopg2:", 1))
    yield engine
    engine.dispose()


def test_relations_are_listed(engine):
    inspector = sa.inspect(engine)
    assert inspector.default_schema_name == "public"
    assert "public" in inspector.get_schema_names()
    assert sorted(inspector.get_table_names()) == ["customers", "notes", "orders", "samples"]
    assert inspector.get_view_names() == ["big_orders"]
    assert inspector.get_materialized_view_names() == ["revenue"]
    assert inspector.has_table("revenue") and not inspector.has_table("nothing")
    definition = inspector.get_view_definition("big_orders")
    with engine.connect() as connection:
        assert sorted(connection.exec_driver_sql(definition)) == [(1, 10.5), (2, 20)]


def test_columns_and_constraints_are_reflected(engine):
    inspector = sa.inspect(engine)

    def columns(table, *keys):
        found = inspector.get_columns(table)
        return [(c["name"], c["type"].compile(engine.dialect), *map(c.get, keys)) for c in found]

    assert columns("orders", "nullable") == [
        ("id", "BIGINT", False),
        ("customer_id", "INTEGER", False),
        ("amount", "NUMERIC(12, 2)", True),
        ("placed_at", "TIMESTAMP WITH TIME ZONE", True),
    ]
    assert columns("revenue") == [
        ("region", "VARCHAR(10)"),
        ("orders", "BIGINT"),
        ("total", "NUMERIC"),
    ]
    assert columns("notes", "autoincrement") == [("id", "INTEGER", True), ("body", "TEXT", False)]
    assert columns("samples")[-2:] == [("numbers", "INTEGER[]"), ("labels", "TEXT[]")]
    key = inspector.get_pk_constraint("orders")
    assert (key["name"], key["constrained_columns"]) == ("orders_pkey", ["id"])
    (unique,) = inspector.get_unique_constraints("customers")
    assert (unique["name"], unique["column_names"]) == ("customers_name_key", ["name"])
    (check,) = inspector.get_check_constraints("orders")
    assert check["name"] == "orders_amount_check" and check["sqltext"].startswith("amount >= 0")
    (index,) = inspector.get_indexes("orders")
    assert (index["column_names"], index["unique"]) == (["customer_id", "placed_at"], False)
    assert inspector.get_foreign_keys("orders") == []


def test_a_reflected_view_is_queried(engine):
    metadata = sa.MetaData()
    metadata.reflect(engine, views=True)
    revenue = metadata.tables["revenue"]
    with engine.connect().execution_options(stream_results=True) as connection:
        rows = connection.execute(sa.select(revenue).where(revenue.c.total > 6)).all()
    assert rows == [("north", 2, Decimal("30.50"))]


def test_the_orm_creates_and_changes_rows(engine):
    class Base(orm.DeclarativeBase):
        pass

    class Task(Base):
        __tablename__ = "tasks"
        id: orm.Mapped[int] = orm.mapped_column(primary_key=True)
        title: orm.Mapped[str] = orm.mapped_column(sa.String(20), index=True)

    Base.metadata.create_all(engine)
    with orm.Session(engine) as session:
        tasks = [Task(title=title) for title in ["plan", "build", "ship"]]
        session.add_all(tasks)
        session.commit()
        assert [task.id for task in tasks] == [1, 2, 3]
        tasks[1].title = "test"
        session.delete(tasks[0])
        session.commit()
        assert session.scalars(sa.select(Task.title).order_by(Task.id)).all() == ["test", "ship"]
    Base.metadata.drop_all(engine)
    assert not sa.inspect(engine).has_table("tasks")


def test_pandas_writes_and_reads_frames(engine):
    frame = pd.DataFrame(
        {
            "n": [1, 2, 3],
            "Ratio %": [0.1, None, -2.5],
            "label": ["a", "é", None],
            "ok": [True, False, True],
            "at": pd.to_datetime(["2024-01-01 10:00", None, "2024-06-01 00:30"], utc=True),
        }
    )
    for _ in range(2):
        assert frame.to_sql("frame", engine, index=False, if_exists="replace") == 3
    read = pd.read_sql_table("frame", engine).sort_values("n", ignore_index=True)
    pd.testing.assert_frame_equal(read, frame)
    chunks = pd.read_sql("SELECT region, total FROM revenue ORDER BY 1", engine, chunksize=1)
    assert [chunk.values.tolist() for chunk in chunks] == [[["north", 30.5]], [["south", 5.25]]]
