package dev.ratelimit.internal.http;

/**
 * How the application is told of the clients behind its proxies.
 *
 * @param listed those of {@code ratelimit.trusted-proxies}
 * @param bootForwards whether Boot's forwarded-header support is on
 */
public record Forwarding(TrustedProxies listed, ForwardedHeader header, boolean bootForwards) {

  /** All the peers whose header is believed. */
  public TrustedProxies trusted() {
    return bootForwards ? listed.andPrivate() : listed;
  }
}
