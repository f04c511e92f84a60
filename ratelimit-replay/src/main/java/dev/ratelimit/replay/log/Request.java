package dev.ratelimit.replay.log;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One recorded request.
 *
 * @param client the one that the filter would choose
 * @param http null if the log has no paths
 */
public record Request(long millis, String client, @Nullable Http http) {

  /**
   * What an access log adds. The path and the query are as they were sent.
   *
   * @param headers by their names in lower case
   */
  public record Http(
      String method,
      String path,
      @Nullable String query,
      int status,
      @Nullable String user,
      Map<String, String> headers) {

    public static final int NO_STATUS = 0;
  }
}
