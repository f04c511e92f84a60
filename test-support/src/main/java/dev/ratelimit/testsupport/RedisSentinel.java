package dev.ratelimit.testsupport;

import java.util.List;

/** A primary, its replica and one sentinel, which fails over within seconds. */
public final class RedisSentinel implements AutoCloseable {
  private static final String MASTER_NAME = "primary";

  private final RedisProcess primary = RedisProcess.start();
  private final RedisProcess replica =
      RedisProcess.start("--replicaof", primary.host(), String.valueOf(primary.port()));
  private final RedisProcess sentinel = RedisProcess.start("--sentinel");

  private RedisSentinel() {}

  /** Starts the servers and waits until the sentinel could promote the replica. */
  public static RedisSentinel start() {
    RedisSentinel servers = new RedisSentinel();
    servers.monitor();
    return servers;
  }

  public String masterName() {
    return MASTER_NAME;
  }

  /** Returns the sentinels as {@code host:port}. */
  public List<String> nodes() {
    return List.of(sentinel.address());
  }

  /** Returns the process that started as the primary. */
  public RedisProcess primary() {
    return primary;
  }

  /** Returns the process that started as the replica. */
  public RedisProcess replica() {
    return replica;
  }

  public RedisProcess sentinel() {
    return sentinel;
  }

  /** Waits until the sentinel names the replica as the new primary. */
  public void awaitFailover() {
    Poll.until(
        "the replica is promoted",
        () ->
            sentinel
                .command("SENTINEL", "GET-MASTER-ADDR-BY-NAME", MASTER_NAME)
                .endsWith("\n" + replica.port()));
  }

  @Override
  public void close() {
    List.of(sentinel, replica, primary).forEach(RedisProcess::close);
  }

  private void monitor() {
    // A sentinel looks for replicas at once, and then only every ten seconds.
    replica.awaitReplication();
    sentinel.command(
        "SENTINEL", "MONITOR", MASTER_NAME, primary.host(), String.valueOf(primary.port()), "1");
    sentinel.command("SENTINEL", "SET", MASTER_NAME, "down-after-milliseconds", "1000");
    sentinel.command("SENTINEL", "SET", MASTER_NAME, "failover-timeout", "5000");
    Poll.until(
        "the sentinel knows the replica",
        () ->
            sentinel
                .command("SENTINEL", "REPLICAS", MASTER_NAME)
                .contains("master-link-status\nok"));
  }
}
