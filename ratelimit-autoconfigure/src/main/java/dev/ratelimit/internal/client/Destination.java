package dev.ratelimit.internal.client;

import java.net.URI;
import java.util.Locale;
import java.util.Objects;
import org.springframework.util.StringUtils;

/**
 * Where a call goes, or a rule's pattern for that.
 *
 * @param host in lower case; a pattern's may start with {@code *.}
 * @param port in a pattern, -1 for any
 */
record Destination(String host, int port) {

  /** By its authority, since a URI has no host where the name has an underscore. */
  static Destination of(URI uri) {
    String authority = Objects.requireNonNullElse(uri.getAuthority(), "");
    Destination written = parse(authority.substring(authority.lastIndexOf('@') + 1));
    return written.port >= 0
        ? written
        : new Destination(written.host, "https".equalsIgnoreCase(uri.getScheme()) ? 443 : 80);
  }

  static Destination parse(String hostAndPort) {
    int colon = hostAndPort.lastIndexOf(':');
    boolean hasPort = colon > hostAndPort.lastIndexOf(']');
    String host = hasPort ? hostAndPort.substring(0, colon) : hostAndPort;
    String port = hasPort ? hostAndPort.substring(colon + 1) : "";
    return new Destination(
        StringUtils.trimTrailingCharacter(host, '.').toLowerCase(Locale.ROOT),
        port.isEmpty() || port.length() > 5 || !port.chars().allMatch(Character::isDigit)
            ? -1
            : Integer.parseInt(port));
  }

  boolean covers(Destination called) {
    return (port < 0 || port == called.port)
        && (host.startsWith("*.")
            ? called.host.endsWith(host.substring(1))
            : host.equals(called.host));
  }
}
