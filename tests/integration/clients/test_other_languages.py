"""JDBC, node-postgres and pgx, whose checks are programs in their own languages."""

from programs import HERE, JAVA, jdbc_url, run


def test_jdbc(shop):
    run(*JAVA, "-Duser.timezone=America/New_York", HERE / "jdbc/JdbcChecks.java", jdbc_url(shop))


def test_node_pg(shop):
    run("node", HERE / "node/pg.test.js", DATABASE_URL=shop.url, TZ="Asia/Kolkata")


def test_pgx(shop):
    run("go", "test", "-count=1", "-vet=off", cwd=HERE / "pgx", DATABASE_URL=shop.url)
