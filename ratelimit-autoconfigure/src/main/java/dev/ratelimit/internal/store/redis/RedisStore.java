package dev.ratelimit.internal.store.redis;

import dev.ratelimit.Decision;
import dev.ratelimit.algorithm.Algorithm;
import dev.ratelimit.algorithm.Quota;
import dev.ratelimit.internal.Daemons;
import dev.ratelimit.store.Charge;
import dev.ratelimit.store.Keyspace;
import dev.ratelimit.store.RateLimitStore;
import dev.ratelimit.internal.store.StoreHealth;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.function.LongConsumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.util.Assert;

/** Keeps usage in Redis, shared by all instances. No request waits on it beyond the timeout. */
public final class RedisStore implements RateLimitStore, AutoCloseable {

  private static final Duration FIRST_CONTACT = Duration.ofMillis(2500);
  private static final Duration WARM_UP = Duration.ofMillis(500);
  private static final int WARM_UP_ROUNDS = 20;
  private static final int WARM_UP_KEYS = 32;
  private static final int MAX_RULES_PER_REQUEST = 500;

  /** Stands in for a rule whose answer was not needed, because another is known to refuse. */
  private static final Decision NOT_ASKED = Decision.UNLIMITED;

  private final RedisConnectionFactory factory;
  private final KeyNames names;
  private final RecentRefusals refusals;
  private final Shard.Parts parts;
  private final Supplier<Exchange> exchanges;
  private final boolean cluster;
  private final Map<String, Shard> shardsById = new ConcurrentHashMap<>();
  private final ExecutorService connector = Executors.newCachedThreadPool(Daemons.named("connect"));
  private final ExecutorService watchdog;
  private volatile boolean closed;

  /**
   * Connects and loads the script, waiting at most three seconds for Redis. An absent Redis is no
   * error.
   *
   * @param algorithms every algorithm that may be charged here
   * @param latencyNanos is told the time of each call
   */
  public RedisStore(
      RedisConnectionFactory factory,
      Collection<Algorithm> algorithms,
      RedisSettings settings,
      StoreHealth health,
      LongConsumer latencyNanos) {
    this.factory = factory;
    Duration timeout = settings.timeout();
    var script = new Script(algorithms);
    var driver = Driver.of(factory, Collections.max(List.of(Duration.ofSeconds(1), timeout)));
    var probes = Keyspace.of("#probe", "", algorithms.iterator().next(), 1);
    names = new KeyNames(settings.keyPrefix());
    refusals =
        new RecentRefusals(
            Objects.requireNonNullElse(settings.clock(), System::currentTimeMillis),
            settings.localRefusals());
    cluster = driver.topology() != null;
    exchanges = () -> new Exchange(script, names, refusals, settings, latencyNanos);
    parts =
        new Shard.Parts(
            driver,
            script,
            new Shards(driver.topology()),
            connector,
            health,
            timeout,
            key -> probe(probes, key));
    long tickMicros = Math.max(1, timeout.toNanos() / 1000 / Deadlines.TICKS_PER_TIMEOUT);
    watchdog = Daemons.repeat("watchdog", tickMicros, this::tick);
    makeFirstContact();
    warmUp();
  }

  private Request probe(Keyspace keyspace, String key) {
    var charge = new Charge(keyspace, key, Quota.of(1, 1), 0, false);
    return new Request(Request.Operation.PROBE, List.of(charge), 0);
  }

  /** Loads the client's classes outside any lane, where that would look like a silent Redis. */
  private void makeFirstContact() {
    var patience = new Patience(FIRST_CONTACT);
    Throwable failure;
    do {
      var link = new Link(parts.driver(), parts.script(), connector, parts.shards()::reload);
      failure = patience.failureOf(exchanges.get().send(link, List.of(parts.probeFor().apply(""))));
      link.close();
    } while (failure != null && Link.says(failure, "timed out") && patience.isLeft());
  }

  /** Opens every lane and runs its code, so that the first requests need not. */
  private void warmUp() {
    var patience = new Patience(WARM_UP);
    for (int round = 0; round < WARM_UP_ROUNDS && patience.isLeft(); round++) {
      var probes = new CompletableFuture<?>[WARM_UP_KEYS];
      Arrays.setAll(probes, key -> submit(parts.probeFor().apply(Integer.toString(key))));
      Throwable failure = patience.failureOf(CompletableFuture.allOf(probes));
      if (failure != null) {
        if (Link.says(failure, "Error compiling script")) {
          close();
          throw new IllegalStateException("The Lua of an Algorithm bean does not compile", failure);
        }
        return;
      }
    }
  }

  private void tick() {
    shardsById.values().removeIf(Shard::isRetired);
    shardsById.values().forEach(Shard::tick);
  }

  private Request submit(Request request) {
    String id = parts.shards().of(request);
    Shard shard = shardsById.get(id);
    if (shard == null) {
      shard = shardsById.computeIfAbsent(id, key -> new Shard(key, parts, exchanges.get()));
    }
    shard.submit(request);
    if (closed) {
      // The watchdog is gone, so nothing else would end this wait.
      shard.shutDown();
    }
    return request;
  }

  @Override
  public @Nullable Decision acquireAtOnce(Charge charge) {
    return refusals.find(charge);
  }

  @Override
  public CompletableFuture<List<Decision>> acquire(List<Charge> charges) {
    Assert.isTrue(charges.size() <= MAX_RULES_PER_REQUEST, "Over 500 rules match one request");
    List<Decision> known = knownRefusal(charges);
    return known != null
        ? CompletableFuture.completedFuture(known)
        : submit(new Request(Request.Operation.ACQUIRE, charges, 0));
  }

  /** A request that takes nothing is a question, and gets a fresh answer. */
  private @Nullable List<Decision> knownRefusal(List<Charge> charges) {
    List<Decision> decisions = null;
    boolean takes = false;
    for (int i = 0; i < charges.size(); i++) {
      takes |= charges.get(i).takes();
      Decision refusal = refusals.find(charges.get(i));
      if (refusal != null) {
        if (decisions == null) {
          decisions = new ArrayList<>(Collections.nCopies(charges.size(), NOT_ASKED));
        }
        decisions.set(i, refusal);
      }
    }
    return takes ? decisions : null;
  }

  @Override
  public CompletableFuture<?> refund(Charge charge, long receipt) {
    return restore(new Request(Request.Operation.REFUND, List.of(charge), receipt), charge);
  }

  @Override
  public CompletableFuture<?> reset(Charge charge) {
    return restore(new Request(Request.Operation.RESET, List.of(charge), 0), charge);
  }

  @SuppressWarnings("FutureReturnValueIgnored")
  private CompletableFuture<?> restore(Request request, Charge charge) {
    CompletableFuture<?> restored = refusals.suspendDuring(request, charge);
    submit(request);
    return restored;
  }

  @Override
  public Object partitionOf(Charge charge) {
    return cluster ? charge.key() : this;
  }

  @Override
  public void clear() {
    shardsById.values().forEach(Shard::drain);
    Shards.deleteAll(factory, names.pattern());
    refusals.clear();
  }

  @Override
  public void close() {
    closed = true;
    watchdog.shutdownNow();
    parts.shards().close();
    shardsById.values().forEach(Shard::shutDown);
    connector.shutdown();
    try {
      // Lettuce warns of a connection that both it and a lane close.
      connector.awaitTermination(1, TimeUnit.SECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    parts.driver().close();
  }
}
