package dev.ratelimit.replay;

import org.jspecify.annotations.Nullable;

/**
 * One recorded request.
 *
 * @param http null for a line of a CSV, which has only a time and a client
 */
record Request(long millis, String client, @Nullable Http http) {

  /** What an access log adds. The path and the query are as they were sent. */
  record Http(
      String method,
      String path,
      @Nullable String query,
      int status,
      @Nullable String user,
      @Nullable String referer,
      @Nullable String userAgent) {}
}
