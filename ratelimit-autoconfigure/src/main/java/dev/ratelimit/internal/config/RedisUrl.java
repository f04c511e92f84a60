package dev.ratelimit.internal.config;

import java.nio.charset.StandardCharsets;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.util.StringUtils;

/**
 * The parts of {@code redis[s]://[[user:]password@]host[:port][/database]}. An absent user or
 * password is empty.
 */
public record RedisUrl(
    boolean tls, String user, String password, String host, int port, int database) {

  /** Not java.net.URI, which quotes the text in its errors and refuses a host such as my_redis. */
  private static final Pattern FORM =
      Pattern.compile(
          "(?i)redis(?<tls>s)?://(?:(?:(?<user>[^:]*):)?(?<password>.*)@)?"
              + "(?:(?<host>[\\w.-]+)|\\[(?<ipv6>[\\p{XDigit}:.]+)])"
              + "(?::(?<port>\\d{1,5}))?(?:/(?<database>\\d{1,5})?)?");

  private static final Pattern BROKEN_ESCAPE = Pattern.compile("%(?!\\p{XDigit}{2})");

  /** Null if the text is no such URL. */
  public static @Nullable RedisUrl parse(String text) {
    Matcher url = FORM.matcher(text);
    if (!url.matches() || BROKEN_ESCAPE.matcher(text).find()) {
      return null;
    }
    int port = Integer.parseInt(part(url, "port", "6379"));
    return port < 1 || port > 65_535
        ? null
        : new RedisUrl(
            url.group("tls") != null,
            StringUtils.uriDecode(part(url, "user", ""), StandardCharsets.UTF_8),
            StringUtils.uriDecode(part(url, "password", ""), StandardCharsets.UTF_8),
            part(url, "host", part(url, "ipv6", "")),
            port,
            Integer.parseInt(part(url, "database", "0")));
  }

  private static String part(Matcher url, String name, String otherwise) {
    return Objects.requireNonNullElse(url.group(name), otherwise);
  }

  /** Leaves out the credentials. */
  @Override
  public String toString() {
    return host + ":" + port + "/" + database;
  }
}
