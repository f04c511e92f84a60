package dev.ratelimit;

import org.jspecify.annotations.Nullable;

/** The {@code #request} of a rule with {@code hosts}, whichever client makes the call. */
public interface OutboundRequest {

  /** Such as {@code GET}. */
  String getMethod();

  /** In lower case, without a port. */
  String getHost();

  /** As it is sent, without the query. */
  String getPath();

  /** The header's first value, if it has one. */
  @Nullable String getHeader(String name);

  /** The query parameter's first value, decoded, if it has one. */
  @Nullable String getParameter(String name);
}
