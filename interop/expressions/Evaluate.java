// Evaluate answers questions about expressions with real Flink. It reads one request a line, as
// JSON, and writes one line with an answer for each of the request's expressions. See flink.go.

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.HOURS;

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TimeZone;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ForkJoinPool;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.ObjectMapper;

public class Evaluate {
    /** Setup defines the table t. Each group is tried as one job. */
    public record Request(String setup, String dir, List<List<String>> groups) {}

    /** The rows are those of the whole job, in which this expression is the named column. */
    public record Answer(String type, String column, int job, String error) {}

    public record Reply(Map<String, Answer> answers, List<List<String>> jobs) {}

    final MiniCluster cluster;
    final Request request;
    final Reply reply = new Reply(new ConcurrentHashMap<>(), new ArrayList<>());

    Evaluate(MiniCluster cluster, Request request) {
        this.cluster = cluster;
        this.request = request;
    }

    public static void main(String[] args) throws Exception {
        TimeZone.setDefault(TimeZone.getTimeZone("UTC"));
        Locale.setDefault(Locale.US);
        System.setProperty("log4j2.level", "OFF");
        // Flink prints the source of code that fails to compile.
        PrintStream out = new PrintStream(System.out, true, UTF_8);
        System.setOut(new PrintStream(PrintStream.nullOutputStream()));

        ObjectMapper json = new ObjectMapper();
        // A small job mostly waits, so a few run at once: never more than the cluster has slots.
        var factory = ForkJoinPool.defaultForkJoinWorkerThreadFactory;
        ForkJoinPool pool = new ForkJoinPool(4, factory, null, false, 0, 4, 1, full -> true, 1, HOURS);
        BufferedReader in = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        try (MiniCluster cluster = Record.startCluster()) {
            for (String line; (line = in.readLine()) != null; ) {
                Evaluate evaluate = new Evaluate(cluster, json.readValue(line, Request.class));
                out.println(json.writeValueAsString(pool.submit(evaluate::answer).get()));
            }
        }
        System.exit(0);
    }

    Reply answer() {
        request.groups.parallelStream().forEach(this::run);
        return reply;
    }

    /** Runs expressions as one job. If that fails, it runs each half, down to the one at fault. */
    void run(List<String> expressions) {
        int n = expressions.size();
        if (n == 0) {
            return;
        }
        try {
            Record.Result result =
                    Record.run(cluster, request.setup + query(expressions), Path.of(request.dir));
            synchronized (reply) {
                for (int i = 0; i < n; i++) {
                    String[] column = result.types().get(i).split("\t", 2);
                    Answer answer = new Answer(column[1], column[0], reply.jobs.size(), "");
                    reply.answers.put(expressions.get(i), answer);
                }
                reply.jobs.add(result.rows());
            }
        } catch (Exception | AssertionError e) {
            if (n == 1) {
                reply.answers.put(expressions.get(0), new Answer("", "", 0, Record.reason(e)));
            } else {
                List.of(expressions.subList(0, n / 2), expressions.subList(n / 2, n))
                        .parallelStream()
                        .forEach(this::run);
            }
        }
    }

    static String query(List<String> expressions) {
        return IntStream.range(0, expressions.size())
                .mapToObj(i -> expressions.get(i) + " AS c" + i)
                .collect(Collectors.joining(", ", "SELECT ", " FROM t"));
    }
}
