package dev.ratelimit.internal.client;

import dev.ratelimit.OutboundResponse;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;

/** The start of another host's response. Public for the sake of expressions. */
public record PartnerResponse(int status, HttpHeaders headers) implements OutboundResponse {

  /** A mistaken header must not stop the calls for long. A true one will be sent again. */
  private static final long MAX_PAUSE_MILLIS = TimeUnit.MINUTES.toMillis(15);

  @Override
  public int getStatus() {
    return status;
  }

  @Override
  public @Nullable String getHeader(String name) {
    return headers.getFirst(name);
  }

  /** How long the partner asks to be left alone; 0 or less if it does not. */
  long pauseMillis(long now) {
    String retryAfter = status == 429 || status == 503 ? getHeader(HttpHeaders.RETRY_AFTER) : null;
    if (retryAfter == null) {
      return 0;
    }
    if (retryAfter.strip().matches("\\d+(\\.\\d+)?")) {
      return (long)
          Math.min((double) MAX_PAUSE_MILLIS, Math.ceil(1000 * Double.parseDouble(retryAfter)));
    }
    // A date is on the partner's clock.
    long sentAt = dateOf(HttpHeaders.DATE);
    long until = dateOf(HttpHeaders.RETRY_AFTER);
    return Math.min(MAX_PAUSE_MILLIS, until - (sentAt >= 0 ? sentAt : now));
  }

  private long dateOf(String header) {
    try {
      return headers.getFirstDate(header);
    } catch (IllegalArgumentException unreadable) {
      return -1;
    }
  }
}
