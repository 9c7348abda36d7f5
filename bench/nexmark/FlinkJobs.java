// Runs SQL jobs in turn on one Flink cluster inside this JVM, whose settings are the arguments.
// Each line of input is a Job as JSON. It prints `running` once the job is planned and all of its
// tasks have started, and an Outcome as JSON when it has ended. Any failure ends the process.

import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.lang.management.ManagementFactory;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import org.apache.flink.api.common.JobID;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.TaskManagerOptions;
import org.apache.flink.runtime.execution.ExecutionState;
import org.apache.flink.runtime.executiongraph.AccessExecutionGraph;
import org.apache.flink.runtime.jobgraph.JobGraph;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.apache.flink.table.api.Table;
import org.apache.flink.table.api.TableDescriptor;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;

public class FlinkJobs {
    // With no columns to digest, the rows go to a blackhole.
    public record Job(Map<String, String> settings, List<String> tables, String query,
                      List<String> digested, String key) {}

    public record Outcome(String backend, long checkpoints, String digest) {}

    static JobGraph plan(Job job) {
        var environment = StreamExecutionEnvironment.getExecutionEnvironment(
            Configuration.fromMap(job.settings()));
        var sql = StreamTableEnvironment.create(environment);
        sql.createTemporarySystemFunction("count_char", Functions.CountChar.class);
        sql.createTemporarySystemFunction("side_input", Functions.SideInput.class);
        job.tables().forEach(sql::executeSql);
        Table result = sql.sqlQuery(job.query());
        if (job.digested().isEmpty()) {
            var blackhole = TableDescriptor.forConnector("blackhole").build();
            sql.createStatementSet().add(result.insertInto(blackhole)).attachAsDataStream();
        } else {
            List<String> columns = job.digested().equals(List.of("*"))
                                       ? result.getResolvedSchema().getColumnNames()
                                       : job.digested();
            sql.toChangelogStream(result)
                .map(new Digest(columns, job.key()))
                .sinkTo(new DiscardingSink<>());
        }
        return environment.getStreamGraph().getJobGraph();
    }

    static boolean hasStarted(AccessExecutionGraph graph) {
        if (graph.getState().isTerminalState()) return true;
        for (var task : graph.getAllExecutionVertices()) {
            ExecutionState state = task.getExecutionState();
            if (state != ExecutionState.RUNNING && !state.isTerminal()) return false;
        }
        return !graph.getAllVertices().isEmpty();
    }

    // Planning leaves the JIT compiler a queue, which is no part of the job.
    static void awaitIdleCompiler() throws InterruptedException {
        var jit = ManagementFactory.getCompilationMXBean();
        long before;
        do {
            before = jit.getTotalCompilationTime();
            Thread.sleep(1000);
        } while (jit.getTotalCompilationTime() - before > 20);
    }

    static Outcome run(MiniCluster cluster, Job job) throws Exception {
        JobGraph plan = plan(job);
        System.gc();
        awaitIdleCompiler();
        JobID id = cluster.submitJob(plan).get().getJobID();
        while (!hasStarted(cluster.getExecutionGraph(id).get())) Thread.sleep(10);
        System.out.println("running");
        // This throws if the job failed.
        cluster.requestJobResult(id).get().toJobExecutionResult(FlinkJobs.class.getClassLoader());
        AccessExecutionGraph graph = cluster.getExecutionGraph(id).get();
        var checkpoints = graph.getCheckpointStatsSnapshot().getCounts();
        return new Outcome(graph.getStateBackendName().orElseThrow(),
                           checkpoints.getNumberOfCompletedCheckpoints(), Digest.take());
    }

    static void serve(String[] settings) throws Exception {
        var configuration = new Configuration();
        for (String setting : settings) {
            String[] parts = setting.split("=", 2);
            configuration.setString(parts[0], parts[1]);
        }
        int slots = configuration.get(TaskManagerOptions.NUM_TASK_SLOTS);
        var builder = new MiniClusterConfiguration.Builder().setConfiguration(configuration);
        var cluster = new MiniCluster(builder.setNumSlotsPerTaskManager(slots).build());
        cluster.start();
        var json = new ObjectMapper();
        var input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        for (String line; (line = input.readLine()) != null;) {
            Outcome outcome = run(cluster, json.readValue(line, Job.class));
            System.out.println(json.writeValueAsString(outcome));
        }
    }

    // The cluster's threads would keep the JVM alive.
    public static void main(String[] settings) {
        try {
            serve(settings);
            System.exit(0);
        } catch (Throwable failure) {
            failure.printStackTrace();
            System.exit(1);
        }
    }
}
