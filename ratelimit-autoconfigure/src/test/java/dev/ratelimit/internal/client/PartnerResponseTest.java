package dev.ratelimit.internal.client;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Instant;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.http.HttpHeaders;

class PartnerResponseTest {
  private static final long NOW = Instant.parse("2031-11-06T08:49:00Z").toEpochMilli();

  @ParameterizedTest
  @ValueSource(
      strings = {
        "Thu, 06 Nov 2031 08:49:37 GMT",
        "Thursday, 06-Nov-31 08:49:37 GMT",
        "Thu Nov 06 08:49:37 2031"
      })
  void aDateIsOnThePartnersClockIfItTellsItsTime(String date) {
    var headers = new HttpHeaders();
    headers.set("Retry-After", date);
    assertThat(new PartnerResponse(429, headers).pauseMillis(NOW)).isEqualTo(37_000);
    headers.set("Date", "Thu, 06 Nov 2031 08:49:30 GMT");
    assertThat(new PartnerResponse(429, headers).pauseMillis(NOW)).isEqualTo(7000);
  }
}
