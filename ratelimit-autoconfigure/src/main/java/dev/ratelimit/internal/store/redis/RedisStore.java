package dev.ratelimit.internal.store.redis;

import dev.ratelimit.algorithm.Algorithm;
import dev.ratelimit.algorithm.Quota;
import dev.ratelimit.internal.Daemons;
import dev.ratelimit.internal.store.guard.Lane;
import dev.ratelimit.internal.store.guard.Request;
import dev.ratelimit.internal.store.guard.Sender;
import dev.ratelimit.internal.store.guard.SharedStore;
import dev.ratelimit.store.Charge;
import dev.ratelimit.store.Keyspace;
import java.time.Duration;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.springframework.data.redis.connection.RedisConnectionFactory;

/** Keeps usage in Redis, shared by all instances. It runs behind the guard. */
public final class RedisStore implements SharedStore {

  private static final Duration FIRST_CONTACT = Duration.ofMillis(2500);
  private static final Duration WARM_UP = Duration.ofMillis(500);
  private static final int WARM_UP_ROUNDS = 20;
  private static final int WARM_UP_KEYS = 32;

  private final RedisConnectionFactory factory;
  private final RedisSettings settings;
  private final Script script;
  private final Driver driver;
  private final Shards shards;
  private final KeyNames names;
  private final Keyspace probes;
  private final boolean cluster;
  private final ExecutorService connector = Executors.newCachedThreadPool(Daemons.named("connect"));

  /**
   * Connects only when it is warmed up.
   *
   * @param algorithms every algorithm that may be charged here
   */
  public RedisStore(
      RedisConnectionFactory factory, Collection<Algorithm> algorithms, RedisSettings settings) {
    this.factory = factory;
    this.settings = settings;
    script = new Script(algorithms);
    driver =
        Driver.of(factory, Collections.max(List.of(Duration.ofSeconds(1), settings.timeout())));
    shards = new Shards(driver.topology());
    names = new KeyNames(settings.keyPrefix());
    probes = Keyspace.of("#probe", "", algorithms.iterator().next(), 1);
    cluster = driver.topology() != null;
  }

  @Override
  public Duration timeout() {
    return settings.timeout();
  }

  @Override
  public boolean allowsLocalRefusals() {
    return settings.localRefusals();
  }

  @Override
  public Sender connect(Lane lane, boolean afterFailure) {
    var link = new Link(driver, script, connector, afterFailure ? shards::reload : () -> {});
    return new RedisSender(lane, link, new Exchange(script, names, settings), driver);
  }

  @Override
  public String shardOf(Charge charge) {
    return shards.of(charge.key());
  }

  @Override
  public Charge probeFor(Charge failed) {
    return probeOf(failed.key());
  }

  private Charge probeOf(String key) {
    return new Charge(probes, key, Quota.of(1, 1), 0, false);
  }

  /**
   * Opens every lane and runs its code, so that the first requests need not. It waits at most three
   * seconds for Redis, and an absent Redis is no error.
   */
  @Override
  public void warmUp(Function<Charge, CompletableFuture<?>> probe) {
    makeFirstContact();
    var patience = new Patience(WARM_UP);
    for (int round = 0; round < WARM_UP_ROUNDS && patience.isLeft(); round++) {
      var answers = new CompletableFuture<?>[WARM_UP_KEYS];
      Arrays.setAll(answers, key -> probe.apply(probeOf(Integer.toString(key))));
      Throwable failure = patience.failureOf(CompletableFuture.allOf(answers));
      if (failure != null) {
        if (Link.says(failure, "Error compiling script")) {
          throw new IllegalStateException("The Lua of an Algorithm bean does not compile", failure);
        }
        return;
      }
    }
  }

  /** Loads the client's classes outside any lane, where that would look like a silent Redis. */
  private void makeFirstContact() {
    var patience = new Patience(FIRST_CONTACT);
    Throwable failure;
    do {
      var link = new Link(driver, script, connector, shards::reload);
      List<Request> probe = List.of(Request.probeOutsideLanes(probeOf("")));
      failure = patience.failureOf(new Exchange(script, names, settings).send(link, probe));
      link.close();
    } while (failure != null && Link.says(failure, "timed out") && patience.isLeft());
  }

  @Override
  public Object partitionOf(Charge charge) {
    return cluster ? charge.key() : this;
  }

  @Override
  public boolean forces() {
    return true;
  }

  @Override
  public boolean renews() {
    return true;
  }

  @Override
  public void clear() {
    Shards.deleteAll(factory, names.pattern());
  }

  @Override
  public void close() {
    shards.close();
    connector.shutdown();
    try {
      // Lettuce warns of a connection that both it and a lane close.
      connector.awaitTermination(1, TimeUnit.SECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    driver.close();
  }
}
