import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.table.api.TableResult;

/**
 * Runs SQL scripts one after another in this JVM. Each ends with an INSERT, and what that used
 * after it was planned and submitted is written to SCRIPT.json. Usage: SCRIPT...
 */
public class FlinkJobs {
  private static final Pattern SET = Pattern.compile("SET '(.*)' = '(.*)'");

  public static void main(String[] scripts) {
    try {
      for (String script : scripts) {
        Files.writeString(Path.of(script + ".json"), run(Path.of(script)));
      }
    } catch (Exception e) {
      e.printStackTrace();
      System.exit(1);
    }
    System.exit(0); // Flink's and Iceberg's thread pools would keep the JVM alive.
  }

  private static String run(Path script) throws Exception {
    Configuration settings = new Configuration();
    TableEnvironment tables = null;
    TableResult last = null;
    for (String statement : Files.readString(script).split(";\n")) {
      Matcher set = SET.matcher(statement);
      if (set.matches()) {
        settings.setString(set.group(1), set.group(2));
        continue;
      }
      if (tables == null) {
        tables = TableEnvironment.create(settings);
      }
      last = tables.executeSql(statement);
    }

    long started = System.nanoTime();
    long cpu = cpuNanos();
    long paused = pausedMillis();
    last.getJobClient().orElseThrow().getJobExecutionResult().get();
    return String.format(
        Locale.ROOT,
        "{\"seconds\": %f, \"cpu_seconds\": %f, \"gc_seconds\": %f, \"rows\": %d}",
        (System.nanoTime() - started) / 1e9,
        (cpuNanos() - cpu) / 1e9,
        (pausedMillis() - paused) / 1e3,
        SinkRows.take());
  }

  private static long cpuNanos() {
    return ProcessHandle.current().info().totalCpuDuration().orElseThrow().toNanos();
  }

  private static long pausedMillis() {
    return ManagementFactory.getGarbageCollectorMXBeans().stream()
        .mapToLong(GarbageCollectorMXBean::getCollectionTime)
        .sum();
  }
}
