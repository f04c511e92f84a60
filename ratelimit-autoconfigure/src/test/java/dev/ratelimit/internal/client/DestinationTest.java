package dev.ratelimit.internal.client;

import static org.assertj.core.api.Assertions.assertThat;

import java.net.URI;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DestinationTest {

  @ParameterizedTest
  @CsvSource({
    "api.partner.example, https://API.Partner.example./v1, true",
    "api.partner.example:443, https://ann@api.partner.example, true",
    "api.partner.example:443, http://api.partner.example, false",
    "*.partner.example, https://a.b.partner.example:8443, true",
    "*.partner.example, https://partner.example, false",
    "*.partner.example, https://otherpartner.example, false",
    "my_service, http://my_service:8080/a, true",
    "[::1], http://[::1]:8080, true"
  })
  void aPatternCoversItsHosts(String pattern, URI uri, boolean covers) {
    assertThat(Destination.parse(pattern).covers(Destination.of(uri))).isEqualTo(covers);
  }
}
