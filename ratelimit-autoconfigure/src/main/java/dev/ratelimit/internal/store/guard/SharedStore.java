package dev.ratelimit.internal.store.guard;

import dev.ratelimit.Decision;
import dev.ratelimit.internal.store.overrides.Journal;
import dev.ratelimit.store.Charge;
import dev.ratelimit.store.RateLimitStore;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A store behind the guard. It batches and sends, and leaves every fault to the guard. */
public interface SharedStore extends AutoCloseable {

  /** The longest that a request waits for this store. */
  Duration timeout();

  /**
   * A new connection for the lane's requests, made in the background.
   *
   * @param afterFailure whether the last one failed, so that the store may have moved
   */
  Sender connect(Lane lane, boolean afterFailure);

  /** Names the part of the store that holds the key. Each is up or down by itself. */
  default String shardOf(Charge charge) {
    return "";
  }

  /** The charge of a {@link Request.Operation#PROBE} for the shard where this one failed. */
  default Charge probeFor(Charge failed) {
    return failed.asCheck();
  }

  /**
   * Runs once at start-up, and may block or throw.
   *
   * @param probe sends a probe the way of any request, with a generous deadline
   */
  default void warmUp(Function<Charge, CompletableFuture<?>> probe) {}

  /** Whether its refusals may be repeated for up to a second while it is up. */
  default boolean allowsLocalRefusals() {
    return true;
  }

  /** See {@link RateLimitStore#acquireAtOnce}. */
  default @Nullable Decision acquireAtOnce(Charge charge) {
    return null;
  }

  /** See {@link RateLimitStore#partitionOf}. */
  default Object partitionOf(Charge charge) {
    return this;
  }

  /** See {@link RateLimitStore#forces}. */
  default boolean forces() {
    return false;
  }

  /** See {@link RateLimitStore#renews}. */
  default boolean renews() {
    return false;
  }

  /** Where its instances share overrides, or null if it has no place for them. */
  default @Nullable Journal journal() {
    return null;
  }

  /** Whether the store says that it saves nothing to disk. May block. */
  default boolean forgetsOnRestart() {
    return false;
  }

  /** Forgets every key. Blocks. */
  void clear();

  /** Called once every sender is closed. */
  @Override
  void close();
}
