package dev.ratelimit.internal.store;

import dev.ratelimit.RateLimitEvent;
import dev.ratelimit.internal.ThrottledLog;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.springframework.core.NestedExceptionUtils;

/** Which parts of the store are down. Logs causes and announces changes, never each request. */
public final class StoreHealth {

  private final ThrottledLog log = new ThrottledLog(StoreHealth.class);
  private final Set<Object> down = ConcurrentHashMap.newKeySet();
  private final Consumer<RateLimitEvent> events;

  /** Announces changes to the given consumer, which must not block. */
  public StoreHealth(Consumer<RateLimitEvent> events) {
    this.events = events;
  }

  /** Whether every part answers. */
  public boolean isUp() {
    return down.isEmpty();
  }

  /** Notes that a part, such as a shard, has failed. */
  public synchronized void failed(Object part, Throwable cause) {
    // Redis ends a script's error with its line, which would make one cause look like many.
    String root = NestedExceptionUtils.getMostSpecificCause(cause).toString();
    log.warn(
        "The rate limit store is down, so each rule's failure-policy applies: "
            + root.replaceFirst(" script: .*", ""));
    if (down.add(part) && down.size() == 1) {
      events.accept(new RateLimitEvent.StoreDown(cause));
    }
  }

  /** Notes that a part answers. */
  public void answered(Object part) {
    if (!down.isEmpty() && down.contains(part)) {
      recovered(part);
    }
  }

  private synchronized void recovered(Object part) {
    if (down.remove(part) && down.isEmpty()) {
      log.info("The rate limit store is back");
      events.accept(new RateLimitEvent.StoreUp());
    }
  }
}
