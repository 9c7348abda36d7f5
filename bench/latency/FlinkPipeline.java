// Runs SQL on a Flink cluster inside this JVM. The arguments are the statements, separated by
// semicolons, and then the settings as KEY=VALUE.

import org.apache.flink.configuration.Configuration;
import org.apache.flink.table.api.TableEnvironment;

public class FlinkPipeline {
    // The cluster's threads would keep the JVM alive after a failure.
    public static void main(String[] args) {
        try {
            var sql = TableEnvironment.create(Configuration.fromMap(Settings.from(args, 1)));
            for (String statement : args[0].split(";")) sql.executeSql(statement).await();
        } catch (Throwable failure) {
            failure.printStackTrace();
        }
        System.exit(1);
    }
}
