package dev.ratelimit.internal.rule;

import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/**
 * An address or a CIDR range. IPv4 is held in its IPv4-mapped form, so both spellings are one.
 *
 * @param high the first 64 bits
 * @param low the last 64 bits
 * @param bits how many leading bits are fixed
 */
public record AddressRange(long high, long low, int bits) {

  private static final long MAPPED = 0xffffL << 32;

  /**
   * One address, with or without brackets, a port or a zone; null for other text. Never asks DNS.
   */
  public static @Nullable AddressRange address(String text) {
    String host = text.startsWith("[") ? text.substring(1, Math.max(1, text.indexOf(']'))) : text;
    int colon = host.indexOf(':');
    if (colon == host.lastIndexOf(':')) {
      return ipv4(host, colon < 0 ? host.length() : colon);
    }
    int zone = host.indexOf('%');
    return ipv6(zone < 0 ? host : host.substring(0, zone));
  }

  /** Parsed here, as it is on the way of every request that comes through a proxy. */
  private static @Nullable AddressRange ipv4(String text, int end) {
    long bits = 0;
    int at = 0;
    for (int octet = 0; octet < 4; octet++, at++) {
      int start = at;
      int value = 0;
      while (at < end && at < start + 3 && text.charAt(at) >= '0' && text.charAt(at) <= '9') {
        value = value * 10 + text.charAt(at++) - '0';
      }
      boolean closed = octet == 3 ? at == end : at < end && text.charAt(at) == '.';
      if (at == start || value > 255 || !closed) {
        return null;
      }
      bits = bits << 8 | value;
    }
    return new AddressRange(0, MAPPED | bits, 128);
  }

  private static @Nullable AddressRange ipv6(String text) {
    try {
      // In brackets the JDK takes nothing but an IPv6 literal.
      ByteBuffer bytes = ByteBuffer.wrap(InetAddress.getByName("[" + text + "]").getAddress());
      return bytes.remaining() == 4
          ? new AddressRange(0, MAPPED | Integer.toUnsignedLong(bytes.getInt()), 128)
          : new AddressRange(bytes.getLong(), bytes.getLong(), 128);
    } catch (UnknownHostException notAnAddress) {
      return null;
    }
  }

  /** The ranges that a property lists. */
  public static List<AddressRange> parseAll(String property, List<String> texts) {
    return texts.stream().map(text -> parse(property, text.strip())).toList();
  }

  private static AddressRange parse(String property, String text) {
    String[] parts = text.split("/", 2);
    boolean hasPort = parts[0].matches(".*[.\\]][^:]*:[^:]*");
    AddressRange address = hasPort ? null : address(parts[0]);
    if (address != null && (parts.length == 1 || parts[1].matches("\\d{1,3}"))) {
      int bits =
          parts.length == 1 ? 128 : Integer.parseInt(parts[1]) + (text.contains(":") ? 0 : 96);
      if (bits <= 128) {
        return address.prefix(bits);
      }
    }
    throw new InvalidConfigurationException(
        property,
        text,
        "not an address or a range",
        "addresses and CIDR ranges, such as 10.0.0.7, 10.0.0.0/8 or 2001:db8::/32; no host names or ports");
  }

  public static boolean anyContains(List<AddressRange> ranges, @Nullable AddressRange address) {
    for (int i = 0; address != null && i < ranges.size(); i++) {
      if (address.prefix(ranges.get(i).bits).equals(ranges.get(i))) {
        return true;
      }
    }
    return false;
  }

  AddressRange prefix(int length) {
    return new AddressRange(high & mask(length), low & mask(length - 64), length);
  }

  private static long mask(int bits) {
    return bits <= 0 ? 0 : bits >= 64 ? -1 : -1L << (64 - bits);
  }

  boolean isIpv4() {
    return high == 0 && low >>> 32 == 0xffff;
  }

  /** The first address of the range, in one fixed spelling. */
  public String text() {
    if (isIpv4()) {
      return (low >> 24 & 255)
          + "."
          + (low >> 16 & 255)
          + "."
          + (low >> 8 & 255)
          + "."
          + (low & 255);
    }
    var groups = new StringJoiner(":");
    for (int group = 0; group < 8; group++) {
      groups.add(Long.toHexString((group < 4 ? high : low) >>> (48 - 16 * (group % 4)) & 0xffff));
    }
    return groups.toString();
  }
}
