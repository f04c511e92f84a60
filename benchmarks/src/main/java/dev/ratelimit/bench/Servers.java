package dev.ratelimit.bench;

import dev.ratelimit.testsupport.DatabaseProcess;
import dev.ratelimit.testsupport.RedisCluster;
import dev.ratelimit.testsupport.RedisProcess;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;

/** One contestant's own store, as far away as its workload's {@code delay} says. */
final class Servers implements AutoCloseable {
  private final Deque<Runnable> stops = new ArrayDeque<>();

  /** The workload, with the words that lead to these servers. */
  final Workload workload;

  /**
   * One at a time: a process that is being started holds any port that another thread is trying.
   */
  static synchronized Servers start(Workload given) throws IOException {
    return new Servers(given);
  }

  private Servers(Workload given) throws IOException {
    if (given.onSql()) {
      DatabaseProcess database = DatabaseProcess.start(given.database());
      stops.push(database::close);
      workload = given.with("url=" + database.urlThrough(reach(database.port(), given)));
    } else if (given.has("sharded")) {
      RedisCluster cluster = RedisCluster.start();
      stops.push(cluster::close);
      workload = given.with("cluster=" + String.join(",", cluster.nodes()));
    } else if (given.onRedis()) {
      RedisProcess redis = RedisProcess.start();
      stops.push(redis::close);
      workload = given.with("port=" + reach(redis.port(), given));
    } else {
      workload = given;
    }
  }

  private int reach(int port, Workload given) throws IOException {
    int millis = given.number("delay", 0);
    if (millis == 0) {
      return port;
    }
    var proxy = new DelayingProxy(port, Duration.ofMillis(millis));
    stops.push(proxy::close);
    return proxy.port();
  }

  @Override
  public void close() {
    stops.forEach(Runnable::run);
  }
}
