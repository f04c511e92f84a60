package dev.ratelimit.it.web;

import static dev.ratelimit.it.web.Site.rule;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.it.RunningApp;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Who is left alone: a platform's health probes and exempt clients, also behind a CDN. */
@Tag("every-server")
class ProbesAndExemptionsTest {

  private static final String PROBES =
      rule("everyone", "paths=/** key=global limit=0")
          + rule("ready", "paths=/readyz,/manage/state/readiness/** limit=1")
          + """
          management.endpoints.web.base-path=/manage
          management.endpoints.web.path-mapping.health=state
          management.endpoint.health.probes.enabled=true
          management.endpoint.health.group.alive.include=ping
          management.endpoint.health.group.alive.additional-path=server:/alive
          """;
  private static final String EXEMPT =
      rule("all", "paths=/** limit=1") + "ratelimit.exempt=127.0.0.0/8,192.0.2.9\n";
  private static final String TRUSTED = "ratelimit.trusted-proxies=127.0.0.1\n";
  private static final String CDN = "ratelimit.forwarded-header=CF-Connecting-IP\n";

  @RegisterExtension static final Apps<String> apps = new Apps<>(Site::open);

  @ParameterizedTest
  @ValueSource(strings = {"/manage/state/liveness", "/alive", "/healthz"})
  void aWildcardLeavesOutProbesWithNoCredentials(String path) {
    RunningApp app = apps.afresh(PROBES);
    assertThat(app.statuses(2, path)).containsOnly(200);

    for (String credential : List.of("Authorization", "Cookie", "X-API-Key")) {
      assertThat(app.get(path, credential, "a=b").statusCode()).isEqualTo(429);
    }
    assertThat(app.send("POST", path, "").statusCode()).isEqualTo(429);
    for (String more : List.of("?password=guess", "/../orders", "/a/b")) {
      assertThat(app.get(path + more).statusCode()).isEqualTo(429);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"/readyz", "/manage/state/readiness"})
  void aRuleThatNamesAProbeApplies(String path) {
    assertThat(apps.afresh(PROBES).statuses(2, path)).containsExactly(200, 429);
  }

  @Test
  void aPreflightIsFreeOnlyWithNoBody() {
    RunningApp app = apps.afresh(PROBES);
    String[] asking = {"Origin", "http://127.0.0.1:1", "Access-Control-Request-Method", "POST"};
    assertThat(app.send("OPTIONS", "/a", "", asking).statusCode()).isNotEqualTo(429);
    assertThat(app.send("OPTIONS", "/a", "password=guess", asking).statusCode()).isEqualTo(429);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          X-Forwarded-For  | 203.0.113.1
          X-Forwarded-For  | 127.0.0.1, 203.0.113.1
          X-Forwarded-For  | unknown
          Forwarded        | for=203.0.113.1
          X-Real-IP        | 203.0.113.1
          CF-Connecting-IP | 203.0.113.1
          """)
  void aProxyDoesNotPassItsExemptionOn(String header, String value) {
    RunningApp app = apps.afresh(EXEMPT);
    assertThat(app.statuses(2, "/a", header, value)).containsExactly(200, 429);
    assertThat(app.statuses(2, "/a")).containsOnly(200);
  }

  @Test
  void anExemptClientBehindATrustedProxyIsExempt() {
    RunningApp app = apps.afresh(EXEMPT + TRUSTED + CDN);
    assertThat(
            app.statuses(2, "/a", "CF-Connecting-IP", "192.0.2.9", "X-Forwarded-For", "192.0.2.9"))
        .containsOnly(200);
    assertThat(app.statuses(2, "/a", "CF-Connecting-IP", "unknown")).containsExactly(200, 429);
  }

  @Test
  void aHeaderWithOneAddressNamesTheClient() {
    RunningApp app = apps.afresh(EXEMPT + TRUSTED + CDN);
    assertThat(
            Stream.of(
                    "203.0.113.1",
                    "203.0.113.2",
                    "203.0.113.1",
                    "2001:db8::1",
                    "2001:db8::2",
                    "2001:db8:0:1::1")
                .map(client -> app.get("/a", "CF-Connecting-IP", client).statusCode()))
        .containsExactly(200, 200, 429, 200, 429, 200);
  }

  @Test
  void butOnlyFromAProxy() {
    RunningApp app = apps.afresh(EXEMPT + CDN);
    assertThat(
            Stream.of("203.0.113.1", "192.0.2.9")
                .map(client -> app.get("/a", "CF-Connecting-IP", client).statusCode()))
        .containsExactly(200, 429);
  }
}
