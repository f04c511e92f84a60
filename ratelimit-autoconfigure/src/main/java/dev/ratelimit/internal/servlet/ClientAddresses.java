package dev.ratelimit.internal.servlet;

import dev.ratelimit.internal.http.ForwardedHeader;

import dev.ratelimit.internal.rule.AddressRange;
import jakarta.servlet.ServletRequestWrapper;
import jakarta.servlet.http.HttpServletRequest;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/**
 * Finds the client's address: the socket's peer, or behind proxies the rightmost forwarded entry
 * that is not itself one. Entries are read from the right, so nothing that a caller wrote is ever
 * parsed.
 */
public final class ClientAddresses {

  private static final Log log = LogFactory.getLog(ClientAddresses.class);

  /** Set by Tomcat's RemoteIpValve on every request that it sees. */
  private static final String VALVE_ATTRIBUTE = "org.apache.catalina.AccessLog.RemoteAddr";

  private static final List<AddressRange> PRIVATE =
      AddressRange.parseAll(
          "",
          List.of(
              "10.0.0.0/8",
              "172.16.0.0/12",
              "192.168.0.0/16",
              "169.254.0.0/16",
              "100.64.0.0/10",
              "127.0.0.0/8",
              "::1",
              "fc00::/7",
              "fe80::/10"));

  private final List<AddressRange> listed;
  private final List<AddressRange> trusted;
  private final ForwardedHeader header;
  private final boolean bootForwards;
  private final AtomicBoolean warned = new AtomicBoolean();

  /**
   * Creates the finder.
   *
   * @param trustedProxies the peers whose header is believed
   * @param bootForwards whether Boot's forwarded-header support is on, which adds private peers
   */
  public ClientAddresses(
      List<AddressRange> trustedProxies, ForwardedHeader header, boolean bootForwards) {
    this.header = header;
    this.bootForwards = bootForwards;
    listed = trustedProxies;
    trusted = bootForwards ? Stream.concat(listed.stream(), PRIVATE.stream()).toList() : listed;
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

  private String walk(HttpServletRequest request, String peer, List<AddressRange> proxies) {
    if (proxies.isEmpty() || !AddressRange.anyContains(proxies, AddressRange.address(peer))) {
      return peer;
    }
    String entries = String.join(",", Collections.list(request.getHeaders(header.headerName)));
    String client = peer;
    for (int end = entries.length(); end > 0; ) {
      int comma = header.commaBefore(entries, end);
      String entry = header.addressIn(entries.substring(comma + 1, end));
      AddressRange address = AddressRange.address(entry);
      if (address == null) {
        // Such as "unknown": the last proxy that is known stands for the client.
        break;
      }
      client = address.text();
      if (!AddressRange.anyContains(proxies, address)) {
        break;
      }
      end = comma;
    }
    return client;
  }

  private void warnOfUntrusted(String peer) {
    AddressRange address = warned.get() ? null : AddressRange.address(peer);
    if (AddressRange.anyContains(PRIVATE, address)
        && !AddressRange.anyContains(trusted, address)
        && warned.compareAndSet(false, true)) {
      log.warn(
          ("A request from %s has an %s header, which is ignored, so all clients behind that peer"
                  + " share one quota. If it is your proxy, add it to ratelimit.trusted-proxies.")
              .formatted(peer, header.headerName));
    }
  }
}

