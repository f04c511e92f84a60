package dev.ratelimit;

import org.jspecify.annotations.Nullable;

/** The {@code #response} of a rule with {@code hosts}, whichever client makes the call. */
public interface OutboundResponse {

  /** Such as 200. */
  int getStatus();

  /** The header's first value, if it has one. */
  @Nullable String getHeader(String name);
}
