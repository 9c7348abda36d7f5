// Prints every change to the view `revenue`. Usage: java -cp postgresql.jar Subscribe.java JDBC_URL

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;

public class Subscribe {
    public static void main(String[] args) throws SQLException {
        try (Connection connection = DriverManager.getConnection(args[0])) {
            connection.setAutoCommit(false);
            Statement statement = connection.createStatement();
            statement.execute(
                "DECLARE changes CURSOR FOR SUBSCRIBE (SELECT region, total FROM revenue)");
            while (true) {
                // FETCH waits for one row, and returns all that are ready.
                ResultSet rows = statement.executeQuery("FETCH ALL changes");
                while (rows.next()) {
                    System.out.printf("%d %d %s %s%n", rows.getLong("mz_timestamp"),
                                      rows.getLong("mz_diff"), rows.getString("region"),
                                      rows.getBigDecimal("total"));
                }
            }
        }
    }
}
