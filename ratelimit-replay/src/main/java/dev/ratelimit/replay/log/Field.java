package dev.ratelimit.replay.log;

import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Something that a log tells of a request.
 *
 * @param name as {@code --field} spells it
 * @param usualNames what servers, proxies and tables call it, best first, in {@link #plain} form
 */
record Field(String name, List<String> usualNames) {

  private static final Pattern NOT_PLAIN =
      Pattern.compile("^(?:fields|jsonpayload|attributes|_source)\\.|[^\\p{L}\\d]");

  /** The time of arrival comes before the time of writing. */
  static final Field TIME =
      of(
          "time",
          """
          start_time StartUTC EdgeStartTimestamp started_at request_creation_time msec time_iso8601
          time timestamp datetime ts time_local time_utc timestamp_utc timestamp_ms epoch
          epoch_second epoch_seconds epoch_millis epoch_ms unix_time request_time event_time
          TimeGenerated created_at date""");

  static final Field DATE = of("date", "date day");

  /** A server's own choice of the client comes before the socket's peer. */
  static final Field CLIENT =
      of(
          "client",
          """
          client client_ip request.client_ip ClientHost c-ip client_ip_address client_address
          client_addr remote_addr remote_address remote_ip request.remote_ip request.remote_addr
          httpRequest.remoteIp httpRequest.clientIp downstream_remote_address req.remoteAddress
          network.client.ip source_ip source_address src_ip remote_host remote ip ip_address ip_addr
          address client_id key api_key""");

  static final Field REQUEST = of("request", "request request_line http_request");
  static final Field METHOD =
      of(
          "method",
          """
          method request_method http_method cs-method verb request_verb http.request.method
          httpRequest.requestMethod httpRequest.httpMethod ClientRequestMethod req.method""");
  static final Field PATH =
      of(
          "path",
          """
          request_uri url.original ClientRequestURI httpRequest.requestUrl httpRequest.uri
          x-envoy-origin-path request_path cs-uri-stem cs-uri uri path url.path ClientRequestPath
          http_path http.target request_url http.url req.url url endpoint""");
  static final Field QUERY =
      of("query", "query_string cs-uri-query url.query uri_query args httpRequest.args query");
  static final Field STATUS =
      of(
          "status",
          """
          status_code response_code DownstreamStatus EdgeResponseStatus sc-status elb_status_code
          http.response.status_code http.status_code http_status http_code httpRequest.status response_status
          response.status res.statusCode status response code""");
  static final Field USER =
      of("user", "remote_user user username user_id cs-username ClientUsername auth_user");
  static final Field FORWARDED_FOR =
      new Field(
          "forwarded-for",
          Stream.concat(
                  header("X-Forwarded-For").usualNames.stream(),
                  Stream.of("forwardedfor", "xff", "proxyaddxforwardedfor"))
              .toList());

  static final List<Field> STANDARD =
      List.of(TIME, DATE, CLIENT, FORWARDED_FOR, REQUEST, METHOD, PATH, QUERY, STATUS, USER);

  private static Field of(String name, String usualNames) {
    return new Field(name, Stream.of(usualNames.split("\\s+")).map(Field::plain).toList());
  }

  static Field header(String name) {
    return of(
        "header:" + name.toLowerCase(Locale.ROOT),
        "http_* request_* request.headers.* req.headers.* headers.* cs(*) httpRequest.* ClientRequest* *"
            .replace("*", name));
  }

  /** Without letter case, punctuation, or the wrapper that a log shipper adds. */
  static String plain(String name) {
    return NOT_PLAIN.matcher(name.toLowerCase(Locale.ROOT)).replaceAll("");
  }

  @Override
  public int hashCode() {
    return name.hashCode();
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Field field && name.equals(field.name);
  }
}
