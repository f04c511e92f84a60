package dev.ratelimit.autoconfigure;

import dev.ratelimit.RateLimitClock;
import dev.ratelimit.internal.Names;
import dev.ratelimit.internal.config.RateLimitProperties;
import dev.ratelimit.internal.ops.Meters;
import dev.ratelimit.internal.rule.InvalidConfigurationException;
import dev.ratelimit.internal.rule.Placements;
import dev.ratelimit.internal.rule.Rule;
import dev.ratelimit.internal.rule.StoreType;
import dev.ratelimit.internal.store.StoreHealth;
import dev.ratelimit.internal.store.guard.ApplicationStore;
import dev.ratelimit.internal.store.guard.GuardedStore;
import dev.ratelimit.internal.store.guard.SharedStore;
import dev.ratelimit.internal.store.lease.LeaseSize;
import dev.ratelimit.internal.store.memory.MemoryStore;
import dev.ratelimit.internal.store.overrides.Journal;
import dev.ratelimit.internal.store.overrides.LocalOverrides;
import dev.ratelimit.internal.store.overrides.OverrideStore;
import dev.ratelimit.internal.store.overrides.SharedOverrides;
import dev.ratelimit.store.RateLimitStore;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;

/** The application's stores. A shared one is opened only once a rule or the default asks for it. */
final class Stores implements Placements, AutoCloseable {

  private record Shared(
      String name, GuardedStore store, OverrideStore overrides, BooleanSupplier forgets) {}

  private final MemoryStore memory;
  private final OverrideStore memoryOverrides;
  private final RateLimitClock clock;
  private final StoreHealth health;
  private final Meters meters;
  private final StoreType defaultType;
  private final Iterable<StoreOpener> openers;
  private final boolean memoryStandsIn;
  private final @Nullable Shared own;
  private final Map<StoreType, Shared> builtIn = new EnumMap<>(StoreType.class);
  private final List<Shared> opened = new ArrayList<>();

  /**
   * Creates the stores.
   *
   * @param bean the application's own store, which replaces every shared one
   * @param memoryStandsIn whether memory may stand in for a missing store, as in a test slice
   */
  Stores(
      RateLimitProperties settings,
      RateLimitClock clock,
      StoreHealth health,
      Meters meters,
      Iterable<StoreOpener> openers,
      @Nullable RateLimitStore bean,
      boolean memoryStandsIn) {
    this.clock = clock;
    this.health = health;
    this.meters = meters;
    this.openers = openers;
    this.memoryStandsIn = memoryStandsIn;
    defaultType = settings.store();
    Long maxKeys = settings.memory().maxKeys();
    memory = new MemoryStore(clock, maxKeys != null ? maxKeys : MemoryStore.defaultMaxKeys());
    memoryOverrides = new LocalOverrides(clock);
    own =
        bean == null
            ? null
            : guard(
                ClassUtils.getShortName(ClassUtils.getUserClass(bean)),
                new ApplicationStore(bean, clock, health));
  }

  MemoryStore memory() {
    return memory;
  }

  String defaultName() {
    return place(SETTING, null, LeaseSize.NONE).name();
  }

  @Override
  public boolean resolvesTo(@Nullable StoreType type, StoreType store) {
    return own == null && Objects.requireNonNullElse(type, defaultType) == store;
  }

  @Override
  public synchronized Rule.Placement place(
      String where, @Nullable StoreType type, LeaseSize lease) {
    Shared shared =
        own != null && type != StoreType.MEMORY
            ? own
            : builtIn(where, Objects.requireNonNullElse(type, defaultType));
    if (shared == null) {
      return new Rule.Placement(memory, "memory", true, memoryOverrides);
    }
    return lease.isNone()
        ? new Rule.Placement(shared.store(), shared.name(), false, shared.overrides())
        : new Rule.Placement(
            shared.store().leasing(lease),
            shared.name() + ", lease " + lease,
            false,
            shared.overrides());
  }

  /** Null where memory serves. */
  private @Nullable Shared builtIn(String where, StoreType type) {
    if (type == StoreType.MEMORY || builtIn.containsKey(type)) {
      return builtIn.get(type);
    }
    String name = Names.of(type);
    for (StoreOpener opener : openers) {
      SharedStore store = opener.type() == type ? opener.open().get() : null;
      if (store != null) {
        builtIn.put(type, guard(name, store));
        return builtIn.get(type);
      }
    }
    if (memoryStandsIn) {
      return null;
    }
    throw new InvalidConfigurationException(
        where,
        name,
        "the application has no " + type.client(),
        name + " with " + type.starter() + " among the dependencies; or memory");
  }

  private Shared guard(String name, SharedStore store) {
    var guarded = new GuardedStore(store, clock, health, meters::storeCallTook);
    Journal journal = store.journal();
    OverrideStore overrides =
        journal == null
            ? new LocalOverrides(clock)
            : new SharedOverrides(journal, clock, guarded::isReachable);
    var shared = new Shared(name, guarded, overrides, store::forgetsOnRestart);
    opened.add(shared);
    return shared;
  }

  /** Whether the rule's shared store says that a restart of its own empties it. May block. */
  synchronized boolean forgetsOnRestart(Rule rule) {
    return health.isUp()
        && opened.stream()
            .filter(shared -> shared.overrides().equals(rule.placement().overrides()))
            .anyMatch(shared -> shared.forgets().getAsBoolean());
  }

  synchronized void clear() {
    memory.clear();
    memoryOverrides.clear();
    for (Shared shared : opened) {
      shared.store().clear();
      shared.overrides().clear();
    }
  }

  @Override
  public synchronized void close() {
    for (Shared shared : opened) {
      shared.overrides().close();
      shared.store().close();
    }
    memory.close();
  }
}
