package dev.ratelimit.internal.store.redis.connection;

import dev.ratelimit.internal.Daemons;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.util.Assert;

/**
 * The way to the Redis of one connection factory. In the background it follows the factory when
 * that is restarted or replaced, follows the primaries, and keeps idle connections alive.
 */
public final class Driver implements AutoCloseable {

  private static final Duration LEAST_TIMEOUT = Duration.ofSeconds(1);
  private static final long FOLLOW_MICROS = 100_000;
  private static final int ROUNDS_PER_KEEP_ALIVE = 10;

  private final RedisConnectionFactory factory;
  private final Duration timeout;
  private final Set<Link> links = ConcurrentHashMap.newKeySet();
  private final ExecutorService connector = Executors.newCachedThreadPool(Daemons.named("connect"));
  private final ExecutorService follower;

  /** Null until the factory has been seen running. */
  private volatile @Nullable Primaries primaries;

  /** Those of the factory's last client, on which calls may still be under way. */
  private @Nullable Primaries previous;

  private volatile @Nullable RuntimeException factoryFailure;
  private boolean closed;
  private long round;

  /**
   * Connects to nothing yet.
   *
   * @param timeout how long a server may take to connect or to answer; at least a second is given
   */
  public Driver(RedisConnectionFactory factory, Duration timeout) {
    this.factory = factory;
    this.timeout = Collections.max(List.of(timeout, LEAST_TIMEOUT));
    followFactory();
    follower = Daemons.repeat("redis-follower", FOLLOW_MICROS, this::follow);
  }

  public Link newLink() {
    var link = new Link(this);
    links.add(link);
    return link;
  }

  void forget(Link link) {
    links.remove(link);
  }

  Primaries primaries() {
    Primaries current = primaries;
    if (current == null) {
      throw new IllegalStateException("The RedisConnectionFactory is not running", factoryFailure);
    }
    return current;
  }

  /** Whether Redis is known to be a Cluster, whose shards are reached one by one. */
  public boolean isCluster() {
    Primaries current = primaries;
    return current != null && current.isCluster();
  }

  /** The primary that serves the slot, if it is known. */
  public @Nullable Address ownerOf(int slot) {
    Primaries current = primaries;
    return current == null ? null : current.ownerOf(slot);
  }

  /** Asks who serves a slot whose primary has failed, or is not known yet. */
  public CompletableFuture<?> findOwnerOf(int slot) {
    return CompletableFuture.supplyAsync(this::primaries, Runnable::run)
        .thenCompose(current -> current.findInPlaceOf(current.ownerOf(slot)));
  }

  /** Completes once the client's threads have had a turn, in which they would have read a reply. */
  public CompletableFuture<?> heartbeat() {
    Primaries current = primaries;
    return current == null ? CompletableFuture.completedFuture(true) : current.dialer().heartbeat();
  }

  /** The client's event loop, if the calling thread is one. */
  public @Nullable Executor currentEventLoop() {
    Primaries current = primaries;
    return current == null ? null : current.dialer().currentEventLoop();
  }

  /** Whether a call holds a thread until its reply. */
  public boolean blocks() {
    Primaries current = primaries;
    return current == null || current.dialer().blocks();
  }

  /** Deletes the matching keys on every primary. Blocks. */
  public void deleteAll(String pattern) {
    Primaries current = primaries();
    for (Address primary : current.findAll().join()) {
      Node node = current.dialer().dial(primary);
      try {
        node.deleteAll(pattern, timeout);
      } finally {
        node.close();
      }
    }
  }

  /** Blocks. False where Redis is away, or keeps its settings to itself as hosted ones do. */
  public boolean hasPrimaryWithoutPersistence() {
    try {
      Primaries current = primaries();
      return current.all().stream()
          .anyMatch(primary -> savesNothing(current.dialer().dial(primary)));
    } catch (RuntimeException doesNotTell) {
      return false;
    }
  }

  private boolean savesNothing(Node node) {
    try {
      return isSetTo(node, "appendonly", "no") && isSetTo(node, "save", "");
    } finally {
      node.close();
    }
  }

  private boolean isSetTo(Node node, String setting, String value) {
    return node.ask("CONFIG", "GET", setting)
        .orTimeout(timeout.toNanos(), TimeUnit.NANOSECONDS)
        .join()
        .texts()
        .equals(List.of(setting, value));
  }

  private void follow() {
    followFactory();
    Primaries current = primaries;
    if (current != null) {
      current.follow();
      if (++round % ROUNDS_PER_KEEP_ALIVE == 0) {
        links.forEach(link -> link.keepAlive(current, timeout));
      }
    }
  }

  private void followFactory() {
    try {
      RedisConnectionFactory running = Dialer.behindProxies(factory);
      Primaries current = primaries;
      if (current == null || !current.dialer().isFor(running)) {
        switchTo(running);
      }
    } catch (RuntimeException stopped) {
      // The present connections go on, so that leases can be given back at shutdown.
      factoryFailure = stopped;
    }
  }

  private synchronized void switchTo(RedisConnectionFactory running) {
    Assert.state(!closed, "The rate limiter has shut down");
    var next = new Primaries(Dialer.of(running, timeout), connector, timeout);
    Primaries unused = previous;
    previous = primaries;
    primaries = next;
    if (unused != null) {
      unused.close();
    }
  }

  @Override
  public synchronized void close() {
    closed = true;
    follower.shutdownNow();
    links.forEach(Link::close);
    connector.shutdown();
    try {
      // A connection that is still being opened would outlive its client.
      connector.awaitTermination(1, TimeUnit.SECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    for (Primaries each : new @Nullable Primaries[] {previous, primaries}) {
      if (each != null) {
        each.close();
      }
    }
  }
}
