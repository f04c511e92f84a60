package dev.ratelimit.replay.log;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One recorded request.
 *
 * @param client the one that the filter would choose
 * @param forwardsForOthers whether that client is a proxy, which passes no exemption on
 * @param http null if the log has no paths
 */
public record Request(
    long millis, String client, boolean forwardsForOthers, int status, @Nullable Http http) {

  public static final int NO_STATUS = 0;

  /**
   * What an access log adds. The path and the query are as they were sent.
   *
   * @param headers by their names in lower case
   */
  public record Http(
      String method,
      String path,
      @Nullable String query,
      @Nullable String user,
      Map<String, String> headers) {}
}
