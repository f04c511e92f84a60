package dev.ratelimit.internal.rule;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class AddressRangeTest {

  @ParameterizedTest
  @CsvSource({
    "203.0.113.5,              203.0.113.5",
    "203.0.113.5:8080,         203.0.113.5",
    "[203.0.113.5:8080],       203.0.113.5",
    "255.255.255.255,          255.255.255.255",
    "::ffff:203.0.113.5,       203.0.113.5",
    "[::FFFF:cb00:7105]:80,    203.0.113.5",
    "2001:DB8::1,              2001:db8:0:0:0:0:0:1",
    "[2001:db8::1]:443,        2001:db8:0:0:0:0:0:1",
    "fe80::1%nowhere,          fe80:0:0:0:0:0:0:1"
  })
  void anAddressHasOneSpelling(String written, String spelling) {
    assertThat(AddressRange.address(written).text()).isEqualTo(spelling);
  }

  /** Any look-up would turn localhost into an address. */
  @ParameterizedTest
  @ValueSource(
      strings = {
        "localhost",
        "localhost:80",
        "[localhost]",
        "localhost.",
        "::localhost",
        "",
        "[",
        "[]",
        ":",
        ".",
        "unknown",
        "_hidden",
        "1",
        "1.2.3",
        "1.2.3.",
        ".1.2.3",
        "1..2.3",
        "1.2.3.4.5",
        "1.2.3.256",
        "1.2.3.4294967297",
        "1.2.3.-4",
        "0x7f.0.0.1",
        "1.2.3.٤",
        "1::2::3",
        "1:2:3:4:5:6:7:8:9"
      })
  void otherTextIsNoAddress(String text) {
    assertThat(AddressRange.address(text)).isNull();
  }

  @ParameterizedTest
  @CsvSource({
    "10.0.0.0/8,            10.255.255.255,   true",
    "10.0.0.0/8,            11.0.0.0,         false",
    "10.1.2.3/8,            ::ffff:10.0.0.1,  true",
    "10.0.0.7,              10.0.0.6,         false",
    "0.0.0.0/0,             203.0.113.5,      true",
    "0.0.0.0/0,             2001:db8::1,      false",
    "::ffff:10.0.0.0/104,   10.0.0.1,         true",
    "2001:db8::/32,         2001:db8:ffff::1, true",
    "2001:db8::/65,         2001:db8::8000:0:0:0, false"
  })
  void aRangeHoldsItsAddresses(String range, String address, boolean held) {
    assertThat(
            AddressRange.anyContains(
                AddressRange.parseAll("p", List.of(range)), AddressRange.address(address)))
        .isEqualTo(held);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "localhost",
        "10.0.0.0/33",
        "::/129",
        "10.0.0.0/",
        "10.0.0.0/-1",
        "10.0.0.0:80/8",
        "10.0.0.1:80"
      })
  void aWrongRangeIsRejected(String range) {
    assertThatThrownBy(() -> AddressRange.parseAll("p", List.of(range)))
        .isInstanceOf(InvalidConfigurationException.class);
  }

  @ParameterizedTest
  @CsvSource({
    "48,2001:db8:0:ffff::1,true",
    "64,2001:db8::ffff:0:0:2,true",
    "64,2001:db8:0:1::1,false",
    "128,2001:db8::2,false"
  })
  void thePrefixSaysWhichIpv6AddressesAreOneClient(int prefix, String other, boolean same) {
    var addresses = new Addresses(prefix, List.of());
    assertThat(addresses.keyOf("2001:db8::1").equals(addresses.keyOf(other))).isEqualTo(same);
    assertThat(addresses.keyOf("::ffff:203.0.113.5")).isEqualTo("203.0.113.5");
  }
}
