// Checks pgJDBC against a database that holds shop.sql. Usage: java JdbcChecks.java URL
// The JVM's time zone must be America/New_York.

import java.io.StringReader;
import java.math.BigDecimal;
import java.sql.BatchUpdateException;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.Date;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.sql.Statement;
import java.sql.Time;
import java.sql.Timestamp;
import java.time.Instant;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import org.postgresql.PGConnection;

public class JdbcChecks {
    interface Check {
        void run(Connection connection) throws Exception;
    }

    interface Action {
        void run() throws SQLException;
    }

    public static void main(String[] args) {
        List<Check> checks =
            List.of(JdbcChecks::tables, JdbcChecks::columns, JdbcChecks::keys,
                    JdbcChecks::resultMetadata, JdbcChecks::valuesBeforeAndAfterTheSwitchToBinary,
                    JdbcChecks::timeZone, JdbcChecks::fetchSize, JdbcChecks::batches,
                    JdbcChecks::transactions, JdbcChecks::timeout, JdbcChecks::copy);
        int failures = 0;
        for (Check check : checks) {
            try (Connection connection = DriverManager.getConnection(args[0])) {
                check.run(connection);
            } catch (Exception | AssertionError failure) {
                failure.printStackTrace();
                failures++;
            }
        }
        System.exit(failures);
    }

    static void tables(Connection connection) throws SQLException {
        DatabaseMetaData meta = connection.getMetaData();
        expect(true, connection.isValid(60));
        expect(15, meta.getDatabaseMajorVersion());
        expect(63, meta.getMaxTableNameLength());
        expect("public", connection.getSchema());
        expect("public", text(meta.getSchemas(null, "pub%"), "TABLE_SCHEM"));
        String[] kinds = {"TABLE", "VIEW", "MATERIALIZED VIEW"};
        expect("revenue MATERIALIZED VIEW; customers TABLE; notes TABLE; "
                   + "orders TABLE; samples TABLE; big_orders VIEW",
               text(meta.getTables(null, "public", "%", kinds), "TABLE_NAME", "TABLE_TYPE"));
        expect(true, text(meta.getTypeInfo(), "TYPE_NAME", "DATA_TYPE").contains("; int8 -5;"));
    }

    static void columns(Connection connection) throws SQLException {
        DatabaseMetaData meta = connection.getMetaData();
        expect("id int8 19 0 NO; customer_id int4 10 0 NO; amount numeric 12 2 YES; "
                   + "placed_at timestamptz 35 6 YES",
               text(meta.getColumns(null, "public", "orders", "%"), "COLUMN_NAME", "TYPE_NAME",
                    "COLUMN_SIZE", "DECIMAL_DIGITS", "IS_NULLABLE"));
        expect("region varchar; orders int8; total numeric",
               text(meta.getColumns(null, "public", "revenue", "%"), "COLUMN_NAME", "TYPE_NAME"));
        expect("serial YES", text(meta.getColumns(null, "public", "notes", "id"), "TYPE_NAME",
                                  "IS_AUTOINCREMENT"));
    }

    static void keys(Connection connection) throws SQLException {
        DatabaseMetaData meta = connection.getMetaData();
        expect("id 1 orders_pkey", text(meta.getPrimaryKeys(null, "public", "orders"),
                                        "COLUMN_NAME", "KEY_SEQ", "PK_NAME"));
        expect("orders_pkey id f; orders_by_customer customer_id t; orders_by_customer placed_at t",
               text(meta.getIndexInfo(null, "public", "orders", false, true), "INDEX_NAME",
                    "COLUMN_NAME", "NON_UNIQUE"));
        expect("", text(meta.getImportedKeys(null, "public", "orders"), "FK_NAME"));
    }

    static void resultMetadata(Connection connection) throws SQLException {
        PreparedStatement statement =
            connection.prepareStatement("SELECT id, amount FROM orders WHERE placed_at > ?");
        expect("timestamptz", statement.getParameterMetaData().getParameterTypeName(1));
        ResultSetMetaData meta = statement.getMetaData();
        expect("orders", meta.getTableName(1));
        expect(ResultSetMetaData.columnNoNulls, meta.isNullable(1));
        expect(List.of(12, 2), List.of(meta.getPrecision(2), meta.getScale(2)));
    }

    /** The driver prepares a statement at its fifth run, and asks for binary results from then. */
    static void valuesBeforeAndAfterTheSwitchToBinary(Connection connection) throws SQLException {
        String columns =
            "flag, medium, large, single, wide, exact, words, bytes, day, clock, local, "
            + "instant, token, numbers";
        Object[] row = {true,
                        -7,
                        Long.MIN_VALUE,
                        1.5f,
                        0.1 + 0.2,
                        new BigDecimal("-10000.0070"),
                        "na\u00efve 'text'",
                        new byte[] {0, -1},
                        Date.valueOf("1999-12-31"),
                        Time.valueOf("23:59:58"),
                        Timestamp.valueOf("1969-07-20 20:17:40.000005"),
                        Timestamp.from(Instant.parse("2024-03-10T07:30:00Z")),
                        new UUID(1, 2),
                        new Integer[] {1, null, -3}};
        PreparedStatement insert =
            connection.prepareStatement("INSERT INTO samples (" + columns + ") VALUES (?"
                                        + ", ?".repeat(row.length - 1) + ")");
        PreparedStatement take =
            connection.prepareStatement("DELETE FROM samples RETURNING " + columns);
        for (int run = 1; run <= 8; run++) {
            for (int i = 0; i < row.length; i++) insert.setObject(i + 1, row[i]);
            expect(1, insert.executeUpdate());
            ResultSet result = take.executeQuery();
            expect(true, result.next());
            for (int i = 0; i < row.length; i++) {
                Object value = result.getObject(i + 1);
                expect(row[i], value instanceof java.sql.Array array ? array.getArray() : value);
            }
        }
        expect(true, take.unwrap(org.postgresql.PGStatement.class).isUseServerPrepare());
    }

    static void timeZone(Connection connection) throws SQLException {
        expect("2024-01-15 07:00:00-05; 2024-07-15 08:00:00.25-04",
               query(connection, "SELECT placed_at FROM orders WHERE id < 3 ORDER BY id"));
        PreparedStatement statement =
            connection.prepareStatement("SELECT id FROM orders WHERE placed_at = ?");
        statement.setObject(1, LocalDateTime.parse("2024-01-15T07:00:00"));
        expect("1", text(statement.executeQuery(), "id"));
    }

    static void fetchSize(Connection connection) throws SQLException {
        connection.setAutoCommit(false);
        Statement statement = connection.createStatement();
        statement.setFetchSize(10);
        // Too long to be read whole.
        ResultSet rows = statement.executeQuery("SELECT generate_series(1, 100000000000) AS n");
        for (long n = 1; n <= 35; n++) {
            expect(true, rows.next());
            expect(n, rows.getLong("n"));
            if (n == 15) expect("3", query(connection, "SELECT count(*) FROM orders"));
        }
    }

    static void batches(Connection connection) throws SQLException {
        PreparedStatement insert = connection.prepareStatement(
            "INSERT INTO notes (body) VALUES (?)", Statement.RETURN_GENERATED_KEYS);
        for (String body : List.of("a", "b", "c")) {
            insert.setString(1, body);
            insert.addBatch();
        }
        expect(new int[] {1, 1, 1}, insert.executeBatch());
        expect("1; 2; 3", text(insert.getGeneratedKeys(), "id"));

        Statement failing = connection.createStatement();
        failing.addBatch("DELETE FROM notes");
        failing.addBatch("INSERT INTO customers VALUES (1, 'again')");
        expect(true, expectError("23505", failing::executeBatch) instanceof BatchUpdateException);
        expect("a; b; c", query(connection, "SELECT body FROM notes ORDER BY id"));
    }

    static void transactions(Connection connection) throws SQLException {
        connection.setTransactionIsolation(Connection.TRANSACTION_REPEATABLE_READ);
        expect(Connection.TRANSACTION_REPEATABLE_READ, connection.getTransactionIsolation());
        connection.setAutoCommit(false);
        Statement statement = connection.createStatement();
        Savepoint before = connection.setSavepoint();
        expect(3, statement.executeUpdate("DELETE FROM orders"));
        connection.rollback(before);
        expect("3", query(connection, "SELECT count(*) FROM orders"));
        connection.commit();
        connection.setReadOnly(true);
        expectError("25006", () -> statement.execute("DELETE FROM orders"));
    }

    static void timeout(Connection connection) throws SQLException {
        Statement statement = connection.createStatement();
        statement.setQueryTimeout(1);
        expectError("57014", () -> statement.execute("SELECT pg_sleep(60)"));
        expect("1", query(connection, "SELECT 1"));
    }

    static void copy(Connection connection) throws Exception {
        expect(2L, connection.unwrap(PGConnection.class)
                       .getCopyAPI()
                       .copyIn("COPY customers FROM STDIN (FORMAT csv)",
                               new StringReader("4,Dee,\n5,\"E,F\",west\n")));
        expect("Dee; E,F",
               query(connection, "SELECT name FROM customers WHERE id > 3 ORDER BY id"));
    }

    /** Returns the query's first column, as text() would. */
    static String query(Connection connection, String sql) throws SQLException {
        ResultSet rows = connection.createStatement().executeQuery(sql);
        return text(rows, rows.getMetaData().getColumnLabel(1));
    }

    /** Returns those columns, with spaces between values and semicolons between rows. */
    static String text(ResultSet rows, String... columns) throws SQLException {
        List<String> lines = new ArrayList<>();
        while (rows.next()) {
            List<String> values = new ArrayList<>();
            for (String column : columns) values.add(rows.getString(column));
            lines.add(String.join(" ", values));
        }
        return String.join("; ", lines);
    }

    static void expect(Object expected, Object actual) {
        if (Objects.deepEquals(expected, actual)) return;
        throw new AssertionError("expected, got: " +
                                 Arrays.deepToString(new Object[] {expected, actual}));
    }

    static SQLException expectError(String sqlstate, Action action) {
        try {
            action.run();
        } catch (SQLException error) {
            expect(sqlstate, error.getSQLState());
            return error;
        }
        throw new AssertionError("no error " + sqlstate);
    }
}
