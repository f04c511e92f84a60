package dev.ratelimit.it.redis;

import dev.ratelimit.testsupport.DatabaseProcess;
import dev.ratelimit.testsupport.Poll;
import dev.ratelimit.testsupport.RedisCluster;
import dev.ratelimit.testsupport.RedisProcess;
import dev.ratelimit.testsupport.SqlDatabase;
import java.util.List;

/**
 * A running server for the soak, and the ways to break and repair it.
 *
 * @param properties what an application sets to use it
 * @param restart returns once the server accepts writes
 */
record SoakStore(
    List<String> properties,
    Runnable freeze,
    Runnable thaw,
    Runnable kill,
    Runnable restart,
    Runnable stop)
    implements AutoCloseable {

  static SoakStore start(String name) {
    return switch (name) {
      case "redis" -> redis(RedisProcess.start(), () -> {});
      case "one-shard" -> oneShard(RedisCluster.startOneShard().primaries().get(0));
      case "postgresql" -> database(DatabaseProcess.start(SqlDatabase.POSTGRESQL));
      case "mariadb" -> database(DatabaseProcess.start(SqlDatabase.MARIADB));
      default -> throw new IllegalArgumentException(name);
    };
  }

  /** Reached by host and port, it enforces slots as several managed services do. */
  private static SoakStore oneShard(RedisProcess node) {
    return redis(
        node,
        () ->
            Poll.until(
                "the node serves its slots",
                () -> node.command("CLUSTER", "INFO").contains("cluster_state:ok")));
  }

  private static SoakStore redis(RedisProcess redis, Runnable awaitWritable) {
    return new SoakStore(
        List.of(
            "ratelimit.store=redis",
            "spring.autoconfigure.exclude=org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration",
            "spring.data.redis.host=" + redis.host(),
            "spring.data.redis.port=" + redis.port()),
        redis::freeze,
        redis::thaw,
        redis::kill,
        () -> {
          redis.restart();
          awaitWritable.run();
        },
        redis::close);
  }

  private static SoakStore database(DatabaseProcess server) {
    return new SoakStore(
        List.of("ratelimit.store=jdbc", "spring.datasource.url=" + server.url()),
        server::freeze,
        server::thaw,
        server::kill,
        server::restart,
        server::close);
  }

  @Override
  public void close() {
    stop.run();
  }
}
