package dev.ratelimit.replay.log;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import dev.ratelimit.internal.http.ForwardedHeader;
import dev.ratelimit.internal.http.TrustedProxies;
import dev.ratelimit.internal.rule.AddressRange;
import java.time.Instant;
import java.time.ZoneId;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** In these samples an apostrophe stands for a quote. */
class LogParserTest {

  private static final long TIME = Instant.parse("2026-12-07T10:05:07Z").toEpochMilli();
  private static final String CLIENT = "203.0.113.1";
  private static final String STAMP = " [07/Dec/2026:11:05:07 +0100] ";
  private static final String REST = STAMP + "'PUT /a?b=c HTTP/1.1' 404 5";
  private static final String COMBINED = REST + " '-' 'curl'";
  private static final Request REQUEST =
      new Request(TIME, CLIENT, false, 404, new Request.Http("PUT", "/a", "b=c", null, Map.of()));
  private static final TrustedProxies PROXIES =
      new TrustedProxies(AddressRange.parseAll("", List.of("10.0.0.0/8")));

  private LogParser parser = new LogParser("log", options(Map.of(), null));

  static LogOptions options(Map<String, String> fields, String timeFormat) {
    return new LogOptions(
        fields, timeFormat, null, Set.of(), PROXIES, ForwardedHeader.X_FORWARDED_FOR);
  }

  private List<Request> read(String text) {
    return text.replace('\'', '"').lines().map(parser::parse).filter(Objects::nonNull).toList();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        CLIENT + " - -" + REST,
        "\0\0" + CLIENT + " - -" + COMBINED + " 0.003",
        // A virtual host, or syslog's prefix.
        "shop.example:443 " + CLIENT + " - -" + REST,
        "shop.example " + CLIENT + " - -" + COMBINED,
        "198.51.100.7:80 " + CLIENT + " - -" + REST,
        "Dec  7 11:05:07 web nginx: " + CLIENT + " - -" + REST,
        // Forwarded addresses first.
        CLIENT + ", 10.0.0.1, 10.0.0.2 - -" + REST,
        "198.51.100.7," + CLIENT + " - -" + REST,
        "'unknown, " + CLIENT + "' 10.0.0.2 - -" + REST,
        CLIENT + " 10.0.0.2 - -" + REST,
        "- " + CLIENT + " - -" + REST,
        "10.0.0.2 (" + CLIENT + ", 10.0.0.1) - -" + REST,
        "shop.example " + CLIENT + ", 10.0.0.1 - -" + REST,
        // And last.
        "10.0.1.9 - -" + COMBINED + " '" + CLIENT + "'",
        "10.0.1.9 - -" + REST + " " + CLIENT + ", 10.0.0.1",
        "10.0.1.9 - -" + COMBINED + " rt=0.1 xff='198.51.100.7, " + CLIENT + "' '10.2.0.1:80'",
        CLIENT + " - -" + COMBINED + " '198.51.100.7'",
        // AWS, HAProxy, Envoy and Istio.
        "https 2026-12-07T10:05:07.000641Z app/shop/50dc 203.0.113.1:2817 10.0.0.1:80 0.000 0.001 0.000 404 404 34 366 'PUT https://shop.example:443/a?b=c HTTP/1.1' 'curl' - -",
        "h2 2026-12-07T10:05:09.1Z app/shop/50dc 203.0.113.1:2817 10.0.0.1:80 0.0 2.1 0.0 404 404 3 6 'PUT https://shop.example:443/a?b=c HTTP/2.0' 'a b' AES TLSv1.3 arn:aws:x 'Root=1' 'shop.example' '-' 0 2026-12-07T10:05:07.000000Z 'forward'",
        "2026-12-07T10:05:07.000641Z shop 203.0.113.1:2817 - -1 -1 -1 404 0 0 0 'PUT http://shop.example:80/a?b=c HTTP/1.1'",
        "Dec  7 10:05:07 lb haproxy[7]: 203.0.113.1:3317 [07/Dec/2026:10:05:07.000] in~ shop/a 1/0/3/6/10 404 275 - - ---- 1/1/1/1/0 0/0 'PUT /a?b=c HTTP/1.1'",
        "10.0.0.1:3317 [07/Dec/2026:10:05:07.000] in shop/<NOSRV> 1/-1/-1/-1/+9 404 +5 - - PR-- 1/1/1/1/0 0/0 {shop.example|203.0.113.1} {} 'PUT https://shop.example/a?b=c HTTP/2.0'",
        "[2026-12-07T10:05:07.000Z] 'PUT /a?b=c HTTP/2' 404 - 1 0 2 1 '203.0.113.1,10.0.0.1' 'curl' 'id' 'shop' '10.2.0.1:80'",
        "[2026-12-07T10:05:07.000Z] 'PUT /a?b=c HTTP/2' 404 - via_upstream - '-' 1 0 2 1 '203.0.113.1' 'curl' 'id' 'shop' '10.2.0.1:80' inbound|80|| 10.2.0.9:5 10.2.0.1:80 10.0.0.1:77 - default",
        // JSON: nginx, Caddy, Traefik, Envoy, Cloudflare, Google Cloud, Elastic and Tomcat.
        "{'time_iso8601':'2026-12-07T11:05:07+01:00','remote_addr':'203.0.113.1','remote_user':'','request':'PUT /a?b=c HTTP/1.1','status':'404','request_time':0.1}",
        "{'msec':'1796637907.000','remote_addr':'10.0.0.1','http_x_forwarded_for':'203.0.113.1','request_method':'PUT','uri':'/index.php','request_uri':'/a?b=c','status':404,'agent':'\\x22'}",
        "web-1 | {'ts':1.7966379070001e+09,'request':{'remote_ip':'10.0.0.1','method':'PUT','uri':'/a?b=c','headers':{'X-Forwarded-For':['203.0.113.1','10.0.0.2']}},'user_id':'','status':404}",
        "{'ClientAddr':'203.0.113.1:5','ClientHost':'203.0.113.1','ClientUsername':'-','DownstreamStatus':404,'RequestMethod':'PUT','RequestPath':'/a?b=c','StartUTC':'2026-12-07T10:05:07.000123456Z','time':'2026-12-07T10:05:09Z'}",
        "{'start_time':'2026-12-07T10:05:07.000Z','method':'PUT','path':'/a?b=c','response_code':404,'x_forwarded_for':'203.0.113.1','downstream_remote_address':'10.0.0.1:0','route_name':null}",
        "{'ClientIP':'203.0.113.1','ClientRequestMethod':'PUT','ClientRequestURI':'/a?b=c','EdgeResponseStatus':404,'EdgeStartTimestamp':1796637907000000000}",
        "{'httpRequest':{'requestMethod':'PUT','requestUrl':'https://shop.example/a?b=c','status':404,'remoteIp':'203.0.113.1'},'timestamp':'2026-12-07T10:05:07Z'}",
        "{'@timestamp':'2026-12-07T10:05:07Z','source':{'ip':'203.0.113.1'},'url':{'path':'/a','query':'b=c'},'http':{'request':{'method':'put'},'response':{'status_code':404}}}",
        "{'remoteAddr':'203.0.113.1','time':'[07/Dec/2026:11:05:07 +0100]','method':'PUT','path':'/a','query':'?b=c','statusCode':'404'}",
        "{'time':1796637907,'ip':'203.0.113.1','request':'PUT /a?b=c','status':404,'took':NaN,},",
        // W3C: IIS and CloudFront.
        "#Software: IIS\n#Fields: date time s-ip cs-method cs-uri-stem cs-uri-query cs-username c-ip sc-status X-Forwarded-For\n2026-12-07 10:05:07 10.2.0.1 PUT /a b=c - 10.0.0.1 404 203.0.113.1,+10.0.0.2",
        "#Fields: date time c-ip cs-method cs-uri-stem sc-status cs(User-Agent) cs-uri-query\n2026-12-07\t10:05:07\t203.0.113.1\tPUT\t/a\t404\ta b\tb=c",
        // Tables.
        "Report\n\nDate;Time;IP Address;HTTP Method;URL;Status Code\n07.12.2026;10:05:07;203.0.113.1;PUT;/a?b=c;404",
        "client,time,timestamp,request,status\n203.0.113.1,0.012,2026-12-07T10:05:07Z,PUT /a?b=c,404.0"
      })
  void readsTheSameRequestFromEveryFormat(String text) {
    List<Request> requests = read(text);

    assertThat(requests).as("%s", parser.summary().firstUnreadable()).hasSize(1);
    Request request = requests.get(0);
    assertThat(
            new Request(
                request.millis(),
                request.client().replace(":2817", ""),
                false,
                request.status(),
                request.http()))
        .isEqualTo(REQUEST);
  }

  @Test
  void readsTheUserAndHeadersOfTheCombinedFormat() {
    String agent = "a\\\"".repeat(50_000);
    parser =
        new LogParser(
            "log",
            new LogOptions(
                Map.of(),
                null,
                null,
                Set.of("User-Agent", "referer"),
                PROXIES,
                ForwardedHeader.FORWARDED));

    assertThat(read("10.0.0.1 - ann lee" + REST + " '/from' '" + agent + "' '" + CLIENT + "'"))
        .containsExactly(
            new Request(
                TIME,
                CLIENT,
                false,
                404,
                new Request.Http(
                    "PUT",
                    "/a",
                    "b=c",
                    "ann lee",
                    Map.of("user-agent", agent, "referer", "/from"))));
  }

  @Test
  void readsTheForwardedHeaderThatTheFilterReads() {
    parser =
        new LogParser(
            "log",
            new LogOptions(Map.of(), null, null, Set.of(), PROXIES, ForwardedHeader.FORWARDED));

    assertThat(
            read(
                "{'ts':5,'ip':'10.0.0.1','xff':'198.51.100.7','http_forwarded':'for=203.0.113.1;by=a'}"))
        .containsExactly(new Request(5000, CLIENT, false, Request.NO_STATUS, null));
  }

  @Test
  void doesNotBelieveTheUserOfA401() {
    assertThat(read("::1 - ann" + STAMP + "'GET /' 401 5").get(0).http().user()).isNull();
  }

  @Test
  void aUserNameCannotPassForTheClient() {
    assertThat(read(CLIENT + " - a 198.51.100.7 - b" + REST).get(0).client()).isEqualTo(CLIENT);
  }

  @Test
  void anAddressAsVirtualHostIsKnownFromEarlierLines() {
    assertThat(read("shop " + CLIENT + " - -" + REST + "\n198.51.100.7 " + CLIENT + " - -" + REST))
        .containsExactly(REQUEST, REQUEST);
  }

  @Test
  void followsAChangeOfHeader() {
    assertThat(read("time,client\n5,a\nclient,time\nb,6"))
        .containsExactly(
            new Request(5000, "a", false, Request.NO_STATUS, null),
            new Request(6000, "b", false, Request.NO_STATUS, null));
    assertThat(read("#Fields: c-ip x time\nc - 7\n#Fields: time c-ip\n8 d"))
        .containsExactly(
            new Request(7000, "c", false, Request.NO_STATUS, null),
            new Request(8000, "d", false, Request.NO_STATUS, null));
    assertThat(parser.summary().unreadable()).isZero();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "1796637907",
        "1796637907.0004",
        "1796637907000",
        "1796637907000123",
        "2026-12-07T10:05:07Z",
        "2026-12-07T11:05:07.000+01:00",
        "'2026-12-07 10:05:07,000'",
        "2026-12-07 05:05:07 -0500",
        "2026-12-07 10:05:07 UTC",
        "2026/12/07 10:05:07",
        "7.12.2026 10:05:07",
        "'Mon, 07 Dec 2026 10:05:07 GMT'",
        "'Dec 7, 2026 @ 10:05:07.000'"
      })
  void readsATablesTimes(String time) {
    assertThat(read(time + ", 'a,b'"))
        .containsExactly(new Request(TIME, "a,b", false, Request.NO_STATUS, null));
  }

  @ParameterizedTest
  @CsvSource({"M/d/yyyy H:mm:ss,12/7/2026 11:05:07", "spreadsheet,46363.461886574"})
  void readsOtherTimesWhenTold(String format, String time) {
    parser =
        new LogParser(
            "log",
            new LogOptions(
                Map.of(),
                format,
                ZoneId.of("Europe/Berlin"),
                Set.of(),
                PROXIES,
                ForwardedHeader.FORWARDED));

    assertThat(read(time + ",a"))
        .containsExactly(new Request(TIME, "a", false, Request.NO_STATUS, null));
    assertThat(parser.summary().assumptions()).isEmpty();
  }

  @Test
  void saysThatItTookATimeAsUtc() {
    read("2026-12-07 10:05,a");

    assertThat(parser.summary().assumptions()).singleElement().asString().contains("taken as UTC");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '~',
      quoteCharacter = '`',
      value = {
        "::1 - -" + STAMP + "'-' 408 0 ~ the field 'request' is empty",
        "::1 - -" + STAMP + "'\\x16\\x03\\x01' 400 0 ~ the field 'request' holds no HTTP request",
        "::1 - -" + STAMP + "'GET /%zz HTTP/1.1' 400 0 ~ holds no HTTP request",
        "::1 - -" + STAMP + "'GET / HTTP/1.1' ~ no known format",
        "::1 - - [30/Feb/2025:10:00:00 +0000] 'GET /' 200 5 ~ holds '30/Feb/2025:10:00:00 +0000'",
        "{'when':5,'who':'secret'} ~ --field time=NAME, with one of: when, who",
        "{'ts':5,'ip':'a','uri':'/','verb':'POST.'} ~ the field 'verb' holds no HTTP method",
        "{'time':5,'who':'secret'} ~ no field is known as the client",
        "{'time':5,'ip':'secret' ~ `Line 1`",
        "`who,time\nsecret,5` ~ Line 2: no field is known as the client",
        "01/02/2025 10:00,a ~ holds '01/02/2025 10:00', which is not a time with one meaning",
        "secret,5 ~ the field 'time' holds no time",
        "1.74E+09,a ~ not a time",
        "20250129100000,a ~ not a time",
        "1738144800,5,a ~ no known format",
        "-5,a ~ no time",
        "5, ~ the field 'client' is empty",
        "5,'a ~ no known format"
      })
  void saysWhyItCannotReadALine(String text, String reason) {
    assertThat(read(text)).isEmpty();
    assertThat(parser.nothingReadable().getMessage()).contains(reason).doesNotContain("secret");
  }

  static Stream<Arguments> ambiguousLogs() {
    return Stream.of(
        Arguments.of(
            "client,time,logged\n203.0.113.1,0.012,2026-12-07T10:05:07Z",
            "line 2: the time may be in 'time' or in 'logged'",
            Map.of("time", "logged")),
        Arguments.of(
            "time,client_id,ip\n1796637907,7,203.0.113.1",
            "line 2: two fields may be the client",
            Map.of("Client", "IP")),
        Arguments.of(
            "198.51.100.7 " + CLIENT + " - -" + REST,
            "--field client=NAME, with one of: first, second",
            Map.of("client", "second")),
        Arguments.of(
            "10.0.0.1 - -" + COMBINED + " '10.9.9.9' '" + CLIENT + "'",
            "line 1: two fields may be the forwarded-for",
            Map.of("forwarded-for", "extra2")));
  }

  @ParameterizedTest
  @MethodSource("ambiguousLogs")
  void asksAndTakesTheAnswer(String text, String question, Map<String, String> answer) {
    assertThatThrownBy(() -> read(text)).hasMessageContaining(question);

    parser = new LogParser("log", options(answer, null));
    assertThat(read(text))
        .extracting(Request::millis, Request::client)
        .containsExactly(tuple(TIME, CLIENT));
  }

  @Test
  void asksWhetherANumberCountsDays() {
    assertThatThrownBy(() -> read("46363.461886574,a")).hasMessageContaining("days or seconds");
  }
}
