package dev.ratelimit.internal.store.redis;

import dev.ratelimit.internal.store.StoreHealth;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Keeps one shard's lane alive. After a failure requests skip Redis, while probes try a new
 * connection four times a second; that also finds a new primary after a failover.
 */
final class Shard {

  private static final long PROBE_GAP_NANOS = TimeUnit.MILLISECONDS.toNanos(250);
  private static final long PROBE_PATIENCE_SECONDS = 5;

  /** What all shards share. */
  record Parts(
      Driver driver,
      Script script,
      Shards shards,
      Executor connector,
      StoreHealth health,
      Duration timeout,
      Function<String, Request> probeFor) {}

  private final String id;
  private final Parts parts;
  private final Exchange exchange;

  private volatile Lane lane;
  private volatile boolean retired;

  /** A client's key on this shard, set while it is down and no probe is under way. */
  private volatile @Nullable String keyToProbe;

  private volatile long failedAtNanos;

  Shard(String id, Parts parts, Exchange exchange) {
    this.id = id;
    this.parts = parts;
    this.exchange = exchange;
    lane = laneOn(link(() -> {}));
  }

  void submit(Request request) {
    lane.submit(request);
  }

  /** Whether this has shut down, or the keys that failed here now belong to another shard. */
  boolean isRetired() {
    return retired;
  }

  void tick() {
    lane.tick();
    String key = keyToProbe;
    if (key != null && System.nanoTime() - failedAtNanos > PROBE_GAP_NANOS) {
      keyToProbe = null;
      probe(key);
    }
  }

  void drain() {
    lane.drain();
  }

  synchronized void shutDown() {
    retired = true;
    lane.shutDown();
  }

  private Link link(Runnable preparation) {
    return new Link(parts.driver(), parts.script(), parts.connector(), preparation);
  }

  private Lane laneOn(Link link) {
    return new Lane(
        link, exchange, parts.driver(), (cause, witness) -> failed(cause, witness.clientKey()));
  }

  private synchronized void failed(Throwable cause, String key) {
    parts.health().failed(this, cause);
    failedAtNanos = System.nanoTime();
    keyToProbe = key;
  }

  /** The first call may have to load the script; the second must be as quick as any request. */
  @SuppressWarnings("FutureReturnValueIgnored")
  private void probe(String key) {
    Link link = link(parts.shards()::reload);
    Request probe = parts.probeFor().apply(key);
    exchange
        .send(link, List.of(probe))
        .thenCompose(
            first ->
                exchange
                    .send(link, List.of(probe))
                    .orTimeout(parts.timeout().toNanos(), TimeUnit.NANOSECONDS))
        .orTimeout(PROBE_PATIENCE_SECONDS, TimeUnit.SECONDS)
        .whenComplete((answered, problem) -> probed(link, probe, problem));
  }

  /** The lane opens before the store is called up; the lock keeps its next failure after both. */
  private synchronized void probed(Link link, Request probe, @Nullable Throwable problem) {
    if (retired) {
      link.close();
    } else if (!parts.shards().of(probe).equals(id)) {
      link.close();
      retired = true;
      parts.health().answered(this);
    } else if (problem != null) {
      link.close();
      failed(problem, probe.clientKey());
    } else {
      lane = laneOn(link);
      parts.health().answered(this);
    }
  }
}
