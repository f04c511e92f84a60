package dev.ratelimit.internal.store.redis;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.connection.RedisConnectionFactory;

/** What the store needs of a Redis client. */
interface Driver extends AutoCloseable {

  /** A way to run the script. */
  interface Connection {

    /** Runs the script by its digest, or by its source if {@code whole}. Never blocks. */
    CompletableFuture<byte[]> run(Script script, boolean whole, byte[][] keys, byte[] argument);

    /** Does the runs of the task, in one write if that is possible. */
    default void writeTogether(Runnable runs) {
      runs.run();
    }

    /** Whether a run failed so because the connection had already closed, and sent nothing. */
    boolean wasNotSent(Throwable failure);

    void close();
  }

  /** What the client knows of a Cluster. */
  interface Topology {

    /** Names the primary that serves the slot, if it is known. */
    @Nullable String ownerOf(int slot);

    /** Asks the Cluster, blocking. */
    void refresh();

    /** Whether slots may have moved since the last refresh. */
    boolean mayBeStale();
  }

  /** Connects, blocking. */
  Connection connect();

  /** Completes once the client's threads have had a turn, in which they would have read a reply. */
  CompletableFuture<?> heartbeat();

  /** Whether a call holds a thread until its reply. */
  boolean blocks();

  /** Null unless Redis is a Cluster. */
  @Nullable Topology topology();

  @Override
  void close();

  static Driver of(RedisConnectionFactory factory, Duration patience) {
    // By name, since either client may be absent.
    for (Class<?> type = factory.getClass(); type != null; type = type.getSuperclass()) {
      if (type.getSimpleName().equals("LettuceConnectionFactory")) {
        return new LettuceDriver(factory, patience);
      }
      if (type.getSimpleName().equals("JedisConnectionFactory")) {
        return new JedisDriver(factory);
      }
    }
    return new BlockingDriver(factory);
  }
}
