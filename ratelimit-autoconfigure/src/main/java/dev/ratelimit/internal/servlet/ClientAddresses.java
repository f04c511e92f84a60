package dev.ratelimit.internal.servlet;

import dev.ratelimit.internal.http.ForwardedHeader;
import dev.ratelimit.internal.http.Forwarding;
import dev.ratelimit.internal.http.TrustedProxies;
import dev.ratelimit.internal.rule.AddressRange;
import jakarta.servlet.ServletRequestWrapper;
import jakarta.servlet.http.HttpServletRequest;
import java.util.Collections;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/** Finds the client's address in a servlet request, whatever the container has done to it. */
public final class ClientAddresses {

  private static final Log log = LogFactory.getLog(ClientAddresses.class);

  /** Set by Tomcat's RemoteIpValve on every request that it sees. */
  private static final String VALVE_ATTRIBUTE = "org.apache.catalina.AccessLog.RemoteAddr";

  private final TrustedProxies listed;
  private final TrustedProxies trusted;
  private final ForwardedHeader header;
  private final boolean bootForwards;
  private final AtomicBoolean warned = new AtomicBoolean();

  public ClientAddresses(Forwarding forwarding) {
    header = forwarding.header();
    bootForwards = forwarding.bootForwards();
    listed = forwarding.listed();
    trusted = forwarding.trusted();
  }

  String of(HttpServletRequest wrapped) {
    // Spring's ForwardedHeaderFilter believes the leftmost entry, and hides the rest.
    HttpServletRequest request = wrapped;
    while (request instanceof ServletRequestWrapper wrapper
        && wrapper.getRequest() instanceof HttpServletRequest inner) {
      request = inner;
    }
    String peer = Objects.requireNonNullElse(request.getRemoteAddr(), "");
    if ((trusted.isEmpty() && warned.get()) || request.getHeader(header.headerName) == null) {
      return bootForwards ? JettyPeer.of(request, peer) : peer;
    }
    if (request.getAttribute(VALVE_ATTRIBUTE) != null
        && header == ForwardedHeader.X_FORWARDED_FOR) {
      // The valve has walked its own proxies, and left in the header what it did not believe.
      return walk(request, peer, listed);
    }
    peer = bootForwards ? JettyPeer.of(request, peer) : peer;
    warnOfUntrusted(peer);
    return walk(request, peer, trusted);
  }

  private String walk(HttpServletRequest request, String peer, TrustedProxies proxies) {
    return proxies.clientBehind(
        peer,
        header,
        () -> String.join(",", Collections.list(request.getHeaders(header.headerName))));
  }

  private void warnOfUntrusted(String peer) {
    AddressRange address = warned.get() ? null : AddressRange.address(peer);
    if (TrustedProxies.PRIVATE.contains(address)
        && !trusted.contains(address)
        && warned.compareAndSet(false, true)) {
      log.warn(
          ("A request from %s has an %s header, which is ignored, so all clients behind that peer"
                  + " share one quota. If it is your proxy, add it to ratelimit.trusted-proxies.")
              .formatted(peer, header.headerName));
    }
  }
}
