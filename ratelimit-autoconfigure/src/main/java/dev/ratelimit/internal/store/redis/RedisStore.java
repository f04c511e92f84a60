package dev.ratelimit.internal.store.redis;

import dev.ratelimit.algorithm.Algorithm;
import dev.ratelimit.algorithm.Quota;
import dev.ratelimit.internal.store.guard.Lane;
import dev.ratelimit.internal.store.guard.Request;
import dev.ratelimit.internal.store.guard.Sender;
import dev.ratelimit.internal.store.guard.SharedStore;
import dev.ratelimit.internal.store.overrides.Journal;
import dev.ratelimit.internal.store.redis.connection.Address;
import dev.ratelimit.internal.store.redis.connection.Driver;
import dev.ratelimit.internal.store.redis.connection.Link;
import dev.ratelimit.internal.store.redis.connection.RedisErrors;
import dev.ratelimit.store.Charge;
import dev.ratelimit.store.Keyspace;
import java.time.Duration;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.connection.RedisConnectionFactory;

/** Keeps usage in Redis, shared by all instances. It runs behind the guard. */
public final class RedisStore implements SharedStore {

  private static final Duration FIRST_CONTACT = Duration.ofMillis(2500);
  private static final Duration WARM_UP = Duration.ofMillis(500);
  private static final int WARM_UP_ROUNDS = 20;
  private static final int WARM_UP_KEYS = 32;

  /** The only shard of a single Redis, and of a Cluster that has not answered yet. */
  private static final String ONLY_SHARD = "";

  private final RedisSettings settings;
  private final Script script;
  private final KeyNames names;
  private final Keyspace probes;
  private final Driver driver;
  private final ServerRestrictions restrictions;
  private final RedisScripts scripts;

  /**
   * Makes the first contact. With {@link #warmUp} it waits at most three seconds for Redis, and an
   * absent Redis is no error.
   *
   * @param algorithms every algorithm that may be charged here
   * @throws CannotRunScriptException if Redis answers, but forbids what the script needs
   */
  public RedisStore(
      RedisConnectionFactory factory, Collection<Algorithm> algorithms, RedisSettings settings) {
    this.settings = settings;
    script = new Script(algorithms);
    names = new KeyNames(settings.keyPrefix(), settings.partitions());
    probes = Keyspace.of("#probe", "", algorithms.iterator().next(), 1);
    driver = new Driver(factory, settings.timeout());
    restrictions = new ServerRestrictions(driver, names);
    scripts = new RedisScripts(driver);
    Throwable failure = makeFirstContact();
    if (failure != null && ServerRestrictions.isForbidden(RedisErrors.messageOf(failure))) {
      driver.close();
      throw new CannotRunScriptException(RedisErrors.messageOf(failure));
    }
  }

  /** Loads the client's classes outside any lane, where that would look like a silent Redis. */
  private @Nullable Throwable makeFirstContact() {
    var waiting = new StartUpWait(FIRST_CONTACT);
    Throwable failure;
    do {
      Link link = driver.newLink();
      List<Request> probe = List.of(Request.probeOutsideLanes(probeOf("")));
      failure =
          waiting.failureOf(
              prepare(link, "")
                  .thenCompose(ready -> newBatchRunner().send(link, probe, nanos -> {})));
      link.close();
    } while (failure != null && RedisErrors.says(failure, "timed out") && waiting.hasTimeLeft());
    return failure;
  }

  /** Finds the primary of a client's keys, and what it forbids. */
  CompletableFuture<?> prepare(Link link, String clientKey) {
    return driver
        .findOwnerOf(names.slotOf(clientKey))
        .thenCompose(found -> restrictions.tryOut(link, clientKey));
  }

  BatchRunner newBatchRunner() {
    return new BatchRunner(script, names, restrictions, settings);
  }

  @Override
  public Journal journal() {
    return new RedisJournal(scripts, settings);
  }

  @Override
  public boolean forgetsOnRestart() {
    return driver.hasPrimaryWithoutPersistence();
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
    return new RedisSender(lane, this, driver, restrictions, afterFailure);
  }

  /** Each shard of a Cluster has its own lane, so that a lost one holds up no other. */
  @Override
  public String shardOf(Charge charge) {
    Address owner = driver.isCluster() ? driver.ownerOf(names.slotOf(charge.key())) : null;
    return owner != null ? owner.toString() : ONLY_SHARD;
  }

  @Override
  public Charge probeFor(Charge failed) {
    return probeOf(failed.key());
  }

  private Charge probeOf(String key) {
    return new Charge(probes, key, Quota.of(1, 1), 0, false);
  }

  /** Opens every lane and runs its code, so that the first requests need not. */
  @Override
  public void warmUp(Function<Charge, CompletableFuture<?>> probe) {
    var waiting = new StartUpWait(WARM_UP);
    for (int round = 0; round < WARM_UP_ROUNDS && waiting.hasTimeLeft(); round++) {
      var answers = new CompletableFuture<?>[WARM_UP_KEYS];
      Arrays.setAll(answers, key -> probe.apply(probeOf(Integer.toString(key))));
      Throwable failure = waiting.failureOf(CompletableFuture.allOf(answers));
      if (failure != null) {
        if (RedisErrors.says(failure, "Error compiling script")) {
          throw new IllegalStateException("The Lua of an Algorithm bean does not compile", failure);
        }
        return;
      }
    }
  }

  @Override
  public Object partitionOf(Charge charge) {
    return restrictions.enforcesSlots() ? names.slotGroupOf(charge.key()) : this;
  }

  @Override
  public boolean forces() {
    return true;
  }

  @Override
  public boolean renews() {
    return !restrictions.refusesSortedSets();
  }

  @Override
  public void clear() {
    driver.deleteAll(names.pattern());
  }

  @Override
  public void close() {
    driver.close();
  }
}
