package dev.ratelimit.internal.rule;

import java.util.List;

/**
 * How addresses become clients.
 *
 * @param ipv6Prefix addresses within one such prefix are one client
 * @param exempt the addresses that no rule limits
 */
public record Addresses(int ipv6Prefix, List<AddressRange> exempt) {

  /** One spelling for each client, with no port. Text that is no address is taken as it is. */
  public String keyOf(String text) {
    AddressRange address = text.indexOf(':') < 0 ? null : AddressRange.address(text);
    return address == null
        ? text
        : (address.isIpv4() ? address : address.prefix(ipv6Prefix)).text();
  }

  public boolean isExempt(String text) {
    return !exempt.isEmpty() && AddressRange.anyContains(exempt, AddressRange.address(text));
  }
}
