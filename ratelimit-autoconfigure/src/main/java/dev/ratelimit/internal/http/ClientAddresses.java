package dev.ratelimit.internal.http;

import dev.ratelimit.internal.rule.AddressRange;
import dev.ratelimit.internal.rule.Addresses;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/** Finds the client behind a request's peer, and tells whether it is exempt. */
public final class ClientAddresses {

  /** A request's headers as they arrived, before any forwarded-header support removed some. */
  @FunctionalInterface
  public interface RawHeaders {

    /** The header's lines, joined by commas; or null. */
    @Nullable String rawHeader(String name);
  }

  private static final Log log = LogFactory.getLog(ClientAddresses.class);

  private final Forwarding forwarding;
  private final TrustedProxies trusted;
  private final ForwardedHeader header;
  private final Addresses addresses;
  private final AtomicBoolean warned = new AtomicBoolean();

  public ClientAddresses(Forwarding forwarding, Addresses addresses) {
    this.forwarding = forwarding;
    this.addresses = addresses;
    trusted = forwarding.trusted();
    header = forwarding.header();
  }

  public Forwarding forwarding() {
    return forwarding;
  }

  /** The client of a request whose socket leads to {@code peer}. */
  public String behind(String peer, RawHeaders headers) {
    if (trusted.isEmpty() && warned.get()) {
      return peer;
    }
    String forwarded = headers.rawHeader(header.headerName());
    if (forwarded == null) {
      warnOfMissingHeader(peer, headers);
      return peer;
    }
    warnOfUntrusted(peer);
    return trusted.clientBehind(peer, header, () -> forwarded);
  }

  String keyOf(String client) {
    return addresses.keyOf(client);
  }

  boolean exemptsAnyone() {
    return !addresses.exempt().isEmpty();
  }

  /** A proxy that is taken for the client does not pass its exemption on to those behind it. */
  boolean isExempt(String client, RawHeaders headers) {
    return addresses.isExempt(client)
        && !namesOthers(header, client, headers)
        && ForwardedHeader.COMMON.stream().noneMatch(each -> namesOthers(each, client, headers));
  }

  private boolean namesOthers(ForwardedHeader which, String client, RawHeaders headers) {
    String list = Objects.requireNonNullElse(headers.rawHeader(which.headerName()), "");
    return trusted.namesOthers(which, list, client);
  }

  private void warnOfUntrusted(String peer) {
    AddressRange address = warned.get() ? null : AddressRange.address(peer);
    if (address != null
        && ((trusted.isEmpty() && !header.equals(ForwardedHeader.X_FORWARDED_FOR))
            || TrustedProxies.PRIVATE.contains(address))
        && !trusted.contains(address)
        && warned.compareAndSet(false, true)) {
      log.warn(
          ("A request from %s has an %s header, which is ignored, so all clients behind that peer"
                  + " share one quota. If it is your proxy, add it to ratelimit.trusted-proxies.")
              .formatted(peer, header.headerName()));
    }
  }

  /** Any name is a possible header, so a misspelt one shows only here. */
  private void warnOfMissingHeader(String peer, RawHeaders headers) {
    if (!header.equals(ForwardedHeader.X_FORWARDED_FOR)
        && !warned.get()
        && headers.rawHeader(ForwardedHeader.X_FORWARDED_FOR.headerName()) != null
        && trusted.contains(AddressRange.address(peer))
        && warned.compareAndSet(false, true)) {
      log.warn(
          ("The proxy %s sends X-Forwarded-For but no %s header, so all clients behind it share one"
                  + " quota. Check ratelimit.forwarded-header.")
              .formatted(peer, header.headerName()));
    }
  }
}
