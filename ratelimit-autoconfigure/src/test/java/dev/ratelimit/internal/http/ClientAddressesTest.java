package dev.ratelimit.internal.http;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.internal.rule.AddressRange;
import dev.ratelimit.internal.rule.Addresses;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ClientAddressesTest {

  private static final List<AddressRange> PROXIES =
      AddressRange.parseAll("", List.of("10.0.0.0/8"));

  private static String client(
      ForwardedHeader header, boolean bootForwards, String peer, String value) {
    var forwarding = new Forwarding(new TrustedProxies(PROXIES), header, bootForwards);
    return new ClientAddresses(forwarding, new Addresses(64, List.of()))
        .behind(peer, name -> name.equals(header.headerName()) ? value : null);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          false | 10.0.0.1     | 192.0.2.1,203.0.113.5 ,10.0.0.2 | 203.0.113.5
          false | 10.0.0.1     | 10.0.0.3, 10.0.0.2              | 10.0.0.3
          false | 10.0.0.1     | 192.0.2.1, 192.168.0.1          | 192.168.0.1
          true  | 10.0.0.1     | 192.0.2.1, 192.168.0.1          | 192.0.2.1
          true  | 198.51.100.1 | 192.0.2.1                       | 198.51.100.1
          false | 10.0.0.1     | 192.0.2.1,                      | 10.0.0.1
          false | 10.0.0.1     | ,10.0.0.2                       | 10.0.0.2
          false | 10.0.0.1     | "junk, 203.0.113.5              | 203.0.113.5
          false | 10.0.0.1     | ''                              | 10.0.0.1
          """)
  void walksTheListFromTheRight(boolean bootForwards, String peer, String value, String expected) {
    assertThat(client(ForwardedHeader.X_FORWARDED_FOR, bootForwards, peer, value))
        .isEqualTo(expected);
  }

  /** A proxy quotes the host that the caller asked for, and appends to whatever the caller sent. */
  @ParameterizedTest
  @ValueSource(
      strings = {
        "for=203.0.113.5;host=\"a,for=192.0.2.1\"",
        "host=\"a;for=192.0.2.1;\";for=203.0.113.5",
        "for=203.0.113.5;host=\"a;for=192.0.2.1\"",
        "for=203.0.113.5;host=\"a\\\",for=192.0.2.1;\\\\\"",
        "for=\"192.0.2.1, for=203.0.113.5",
        "for=192.0.2.1, proto=https; FOR=\"203.0.113.5:80\", for=10.0.0.2"
      })
  void quotedTextCannotPoseAsAnEntry(String value) {
    assertThat(client(ForwardedHeader.FORWARDED, false, "10.0.0.1", value))
        .isEqualTo("203.0.113.5");
  }

  @ParameterizedTest
  @ValueSource(strings = {"for=192.0.2.1, proto=https", "for=192.0.2.1, for=_hidden", "for=", "\""})
  void anElementWithNoAddressEndsTheWalk(String value) {
    assertThat(client(ForwardedHeader.FORWARDED, false, "10.0.0.1", value)).isEqualTo("10.0.0.1");
  }
}
