package dev.ratelimit.replay;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Instant;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LineFormatTest {

  private static final long TEN_O_CLOCK = Instant.parse("2025-01-29T10:00:00Z").toEpochMilli();
  private static final String START = "::1 - - [29/Jan/2025:10:00:00 +0000] ";

  private final LineFormat log = new AccessLogFormat();
  private final LineFormat csv = CsvFormat.startingWith("time,client");

  @Test
  void readsTheCombinedFormat() {
    String line =
        "::1 - ann lee [29/Jan/2025:11:30:00 +0130] \"PUT /a?b=c HTTP/2.0\" 201 - \"/from\" \"say \\\"hi\\\"\" 0.003";
    var http = new Request.Http("PUT", "/a", "b=c", 201, "ann lee", "/from", "say \\\"hi\\\"");

    assertThat(log.read(line)).isEqualTo(new Request(TEN_O_CLOCK, "::1", http));
  }

  @ParameterizedTest
  @ValueSource(strings = {"GET / HTTP/1.0", "GET /", "GET http://example.com HTTP/1.1"})
  void readsTheCommonFormat(String request) {
    var http = new Request.Http("GET", "/", null, 200, null, null, null);

    assertThat(log.read(START + '"' + request + "\" 200 5"))
        .isEqualTo(new Request(TEN_O_CLOCK, "::1", http));
  }

  @Test
  void doesNotBelieveTheUserOfA401() {
    assertThat(log.read(START.replace("- -", "- ann") + "\"GET /\" 401 5").http().user()).isNull();
  }

  @Test
  void readsVeryLongFields() {
    String text = "a\\\"".repeat(50_000);

    assertThat(
            log.read(START + "\"GET /" + text + "\" 200 5 \"-\" \"" + text + '"')
                .http()
                .userAgent())
        .isEqualTo(text);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        START + "\"-\" 408 0",
        START + "\"\\x16\\x03\\x01\" 400 0",
        START + "\"GET /%zz HTTP/1.1\" 400 0",
        START + "\"GET / HTTP/1.1\"",
        "::1 - - [30/Feb/2025:10:00:00 +0000] \"GET / HTTP/1.1\" 200 5",
        "example.com:80 " + START + "\"GET / HTTP/1.1\" 200 5"
      })
  void cannotReadALineThatIsNoRequest(String line) {
    assertThat(log.read(line)).isNull();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "1738144800",
        "1738144800.0004",
        "1738144800000",
        "2025-01-29T10:00:00Z",
        "2025-01-29T11:00:00.000+01:00",
        "2025-01-29 05:00:00 -0500",
        "2025-01-29 10:00"
      })
  void readsACsvsTimes(String time) {
    assertThat(csv.read(time + ", \"a,b\"")).isEqualTo(new Request(TEN_O_CLOCK, "a,b", null));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "1.74E+09,a",
        "20250129100000,a",
        "01/02/2025 10:00,a",
        "1738144800,5,a",
        "-5,a",
        "5,",
        "5",
        "5,\"a"
      })
  void doesNotGuessAtACsvsLine(String line) {
    assertThat(csv.read(line)).isNull();
  }
}
