package dev.ratelimit.internal.http;

import dev.ratelimit.internal.rule.AddressRange;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The peers that are believed when they say whom they forward for. */
public record TrustedProxies(List<AddressRange> ranges) {

  /** The addresses that no caller from the internet has. */
  public static final TrustedProxies PRIVATE =
      new TrustedProxies(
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
                  "fe80::/10")));

  /** With the private addresses, which Boot's forwarded-header support trusts. */
  public TrustedProxies andPrivate() {
    return new TrustedProxies(Stream.concat(ranges.stream(), PRIVATE.ranges.stream()).toList());
  }

  public boolean isEmpty() {
    return ranges.isEmpty();
  }

  public boolean contains(@Nullable AddressRange address) {
    return AddressRange.anyContains(ranges, address);
  }

  /**
   * The peer, or if it is a proxy the rightmost forwarded entry that is not one. Entries are read
   * from the right, so nothing that a caller wrote is ever parsed.
   *
   * @param forwarded gives the header's lines, joined by commas
   */
  public String clientBehind(String peer, ForwardedHeader header, Supplier<String> forwarded) {
    if (isEmpty() || !contains(AddressRange.address(peer))) {
      return peer;
    }
    String entries = forwarded.get();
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
      if (!contains(address)) {
        break;
      }
      end = comma;
    }
    return client;
  }

  /** Whether the header's entries name anyone but this client and the proxies. */
  public boolean namesOthers(ForwardedHeader header, String entries, String client) {
    for (int end = entries.length(); end > 0; ) {
      int comma = header.commaBefore(entries, end);
      AddressRange entry =
          AddressRange.address(header.addressIn(entries.substring(comma + 1, end)));
      if (!contains(entry) && !Objects.equals(entry, AddressRange.address(client))) {
        return true;
      }
      end = comma;
    }
    return false;
  }
}
