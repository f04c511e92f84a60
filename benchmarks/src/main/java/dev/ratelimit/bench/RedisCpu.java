package dev.ratelimit.bench;

import dev.ratelimit.testsupport.RespConnection;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The processor time that a workload's Redis has used, over all its shards. */
final class RedisCpu {
  private static final Pattern SECONDS = Pattern.compile("used_cpu_(?:sys|user):([\\d.]+)");

  private RedisCpu() {}

  static double micros(Workload workload) {
    if (!workload.onRedis()) {
      return 0;
    }
    return Stream.of(workload.get("cluster", ":" + workload.port()).split(","))
        .mapToDouble(node -> microsAt(Integer.parseInt(node.substring(node.indexOf(':') + 1))))
        .sum();
  }

  private static double microsAt(int port) {
    try (var redis = new RespConnection("127.0.0.1", port)) {
      return SECONDS
          .matcher(String.join("\n", redis.call("INFO", "cpu")))
          .results()
          .mapToDouble(found -> 1e6 * Double.parseDouble(found.group(1)))
          .sum();
    }
  }
}
