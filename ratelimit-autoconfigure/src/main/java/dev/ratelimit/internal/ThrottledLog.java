package dev.ratelimit.internal;

import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/** A log for faults that recur with every request: each message at most once a minute. */
public final class ThrottledLog {

  private static final long QUIET_NANOS = TimeUnit.MINUTES.toNanos(1);
  private static final int MAX_MESSAGES = 20;

  private final Log log;
  private final Map<String, Long> loggedAt = new HashMap<>();

  public ThrottledLog(Class<?> source) {
    log = LogFactory.getLog(source);
  }

  public void warn(String message) {
    if (isDue(message)) {
      log.warn(message);
    }
  }

  public void info(String message) {
    if (isDue(message)) {
      log.info(message);
    }
  }

  private synchronized boolean isDue(String message) {
    long now = System.nanoTime();
    loggedAt.values().removeIf(time -> now - time > QUIET_NANOS);
    return loggedAt.size() < MAX_MESSAGES && loggedAt.putIfAbsent(message, now) == null;
  }
}
