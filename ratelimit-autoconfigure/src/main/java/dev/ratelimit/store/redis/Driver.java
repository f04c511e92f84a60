package dev.ratelimit.store.redis;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.springframework.data.redis.connection.RedisConnectionFactory;

/** What the store needs of a Redis client. */
interface Driver extends AutoCloseable {

  /** A way to run the script. */
  interface Connection {

    /** Runs the script by its digest, or by its source if {@code whole}. Never blocks. */
    CompletableFuture<byte[]> run(Script script, boolean whole, byte[][] keys, byte[] argument);

    /** Whether a run failed so because the connection had already closed, and sent nothing. */
    boolean wasNotSent(Throwable failure);

    void close();
  }

  /** The factory for occasional, blocking commands. */
  RedisConnectionFactory factory();

  /** Connects, blocking. */
  Connection connect();

  /** Learns a Cluster's present shape, blocking. */
  void refreshTopology();

  boolean isCluster();

  @Override
  void close();

  static Driver of(RedisConnectionFactory factory, Duration patience) {
    // By name, since Lettuce may be absent.
    for (Class<?> type = factory.getClass(); type != null; type = type.getSuperclass()) {
      if (type.getSimpleName().equals("LettuceConnectionFactory")) {
        return new LettuceDriver(factory, patience);
      }
    }
    return new BlockingDriver(factory);
  }
}
