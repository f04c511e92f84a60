package dev.ratelimit;

import java.util.Map;
import java.util.concurrent.CompletableFuture;

/**
 * The quotas of a request's caller, for that caller's own keys and tier. A handler takes it as an
 * argument. It lists what {@code ratelimit.quota-path} lists, and charges nothing.
 */
@FunctionalInterface
public interface Quotas {

  /** The standing under each rule, by the rule's name. */
  default Map<String, Decision> peek() {
    return peekAsync().join();
  }

  /** Like {@link #peek}, without holding the thread while a store answers. */
  CompletableFuture<Map<String, Decision>> peekAsync();
}
