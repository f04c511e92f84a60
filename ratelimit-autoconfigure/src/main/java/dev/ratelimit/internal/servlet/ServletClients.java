package dev.ratelimit.internal.servlet;

import dev.ratelimit.internal.http.ClientAddresses;
import dev.ratelimit.internal.http.ForwardedHeader;
import dev.ratelimit.internal.http.Forwarding;
import jakarta.servlet.ServletRequestWrapper;
import jakarta.servlet.http.HttpServletRequest;
import java.util.Collections;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Finds the client's address in a servlet request, whatever the container has done to it. */
final class ServletClients {

  /** Set by Tomcat's RemoteIpValve on every request that it sees. */
  private static final String VALVE_ATTRIBUTE = "org.apache.catalina.AccessLog.RemoteAddr";

  private ServletClients() {}

  static String of(
      HttpServletRequest wrapped, ClientAddresses clients, ClientAddresses.RawHeaders headers) {
    HttpServletRequest request = unwrapped(wrapped);
    String peer = Objects.requireNonNullElse(request.getRemoteAddr(), "");
    Forwarding forwarding = clients.forwarding();
    ForwardedHeader header = forwarding.header();
    if (request.getAttribute(VALVE_ATTRIBUTE) != null
        && header.equals(ForwardedHeader.X_FORWARDED_FOR)) {
      // The valve has walked its own proxies, and left in the header what it did not believe.
      return forwarding
          .listed()
          .clientBehind(
              peer,
              header,
              () -> Objects.requireNonNullElse(headers.rawHeader(header.headerName()), ""));
    }
    return clients.behind(
        forwarding.bootForwards() ? JettyRequests.peer(request, peer) : peer, headers);
  }

  static @Nullable String rawHeader(HttpServletRequest wrapped, String name) {
    HttpServletRequest request = unwrapped(wrapped);
    return request.getHeader(name) == null
        ? null
        : String.join(",", Collections.list(request.getHeaders(name)));
  }

  /** Spring's ForwardedHeaderFilter believes the leftmost entry, and hides the rest. */
  static HttpServletRequest unwrapped(HttpServletRequest wrapped) {
    HttpServletRequest request = wrapped;
    while (request instanceof ServletRequestWrapper wrapper
        && wrapper.getRequest() instanceof HttpServletRequest inner) {
      request = inner;
    }
    return request;
  }
}
