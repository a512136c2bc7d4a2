import java.util.Properties;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.apache.flink.metrics.Counter;
import org.apache.flink.metrics.Metric;
import org.apache.flink.metrics.MetricConfig;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.metrics.reporter.MetricReporter;
import org.apache.flink.metrics.reporter.MetricReporterFactory;

/** Keeps the counters that Flink has anyway of the rows that reach sinks' writers. */
public class SinkRows implements MetricReporterFactory, MetricReporter {
  private static final Queue<Counter> COUNTERS = new ConcurrentLinkedQueue<>();

  /** Returns the rows of the jobs that have ended since the last call. */
  static long take() {
    long rows = COUNTERS.stream().mapToLong(Counter::getCount).sum();
    COUNTERS.clear();
    return rows;
  }

  @Override
  public void notifyOfAddedMetric(Metric metric, String name, MetricGroup group) {
    String operator = group.getAllVariables().getOrDefault("<operator_name>", "");
    if (name.equals("numRecordsIn") && operator.endsWith("Writer")) {
      COUNTERS.add((Counter) metric);
    }
  }

  @Override
  public MetricReporter createMetricReporter(Properties unused) {
    return this;
  }

  @Override
  public void notifyOfRemovedMetric(Metric metric, String name, MetricGroup group) {}

  @Override
  public void open(MetricConfig config) {}

  @Override
  public void close() {}
}
