package dev.ratelimit.it.policy;

import static dev.ratelimit.it.policy.Site.apiKey;
import static org.assertj.core.api.Assertions.assertThat;

import com.jayway.jsonpath.JsonPath;
import dev.ratelimit.it.RunningApp;
import dev.ratelimit.testsupport.RespConnection;
import dev.ratelimit.testsupport.SharedRedis;
import io.micrometer.core.instrument.MeterRegistry;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

@ExtendWith(OutputCaptureExtension.class)
class EndpointTest {

  private static final String ENDPOINT = "/actuator/ratelimit";

  private static Map<String, Object> read(Site site, String path) {
    return JsonPath.read(site.get(ENDPOINT + path).body(), "$");
  }

  private static int delete(Site site, String path) {
    return site.app().send("DELETE", ENDPOINT + path, "").statusCode();
  }

  @EachStore
  void itListsTheRulesAndTheStore(Site site) {
    String json = site.get(ENDPOINT).body();
    assertThat(JsonPath.<Map<String, Object>>read(json, "store"))
        .isEqualTo(Map.of("type", site.name().toLowerCase(Locale.ROOT), "status", "UP"));
    assertThat(JsonPath.<List<Map<String, Object>>>read(json, "rules[?(@.name == 'block')]").get(0))
        .containsAllEntriesOf(Map.of("limit", 2, "window", "1m", "block-for", "15m"));
    assertThat(JsonPath.<List<String>>read(json, "rules[*].name"))
        .contains("PaidApi.Endpoints.byUser");
  }

  @EachStore
  void readingChargesNothing(Site site) {
    site.get("/filter/plans", apiKey("a+b/c"));
    for (int i = 0; i < 3; i++) {
      assertThat(read(site, "/plans?key=a%2Bb%2Fc"))
          .isEqualTo(
              Map.of(
                  "rule",
                  "plans",
                  "status",
                  "allowed",
                  "allowed",
                  true,
                  "limit",
                  2,
                  "remaining",
                  1,
                  "retryAfter",
                  "PT0S",
                  "resetAfter",
                  "PT1M"));
    }
    assertThat(read(site, "/plans?key=a%2Bb%2Fc&tier=pro")).containsEntry("remaining", 4);
    assertThat(read(site, "/roles?key=root&tier=staff")).containsEntry("status", "unlimited");
    assertThat(read(site, "/everyone")).containsEntry("remaining", 3);
  }

  @EachStore
  void aShadowRuleShowsWhatItWouldDo(Site site) {
    site.admitted("/filter/trial");
    assertThat(read(site, "/trial?key=127.0.0.1"))
        .containsEntry("status", "blocked")
        .containsEntry("allowed", true);
  }

  @EachStore
  void aResetLiftsABlockAndForgetsTheFailures(Site site) {
    assertThat(site.admitted("/filter/failures?end=400")).isEqualTo(2);
    assertThat(read(site, "/failures?key=127.0.0.1"))
        .containsEntry("status", "blocked")
        .containsEntry("retryAfter", "PT15M");
    assertThat(delete(site, "/failures?key=127.0.0.1")).isEqualTo(204);
    assertThat(site.admitted("/filter/failures?end=400")).isEqualTo(2);
  }

  @EachStore
  void itReachesTheRulesOfAnnotationsAndCompoundKeys(Site site) {
    site.admitted("/by-tenant?tenant=acme");
    site.admitted("/filter/pair?tenant=acme");
    assertThat(read(site, "/PaidApi.Endpoints.byTenant?key=acme%20")).containsEntry("remaining", 0);
    assertThat(delete(site, "/PaidApi.Endpoints.byTenant?key=%20acme")).isEqualTo(204);
    assertThat(delete(site, "/pair?key=acme,127.0.0.1")).isEqualTo(204);
    assertThat(site.admitted("/by-tenant?tenant=acme")).isEqualTo(2);
    assertThat(site.admitted("/filter/pair?tenant=acme")).isEqualTo(2);
  }

  @Test
  void anUnknownRuleOrAMissingKeyIsTheCallersMistake() {
    assertThat(Site.MEMORY.get(ENDPOINT + "/nothing?key=k").statusCode()).isEqualTo(404);
    assertThat(delete(Site.MEMORY, "/nothing?key=k")).isEqualTo(404);
    assertThat(Site.MEMORY.get(ENDPOINT + "/plans").statusCode()).isEqualTo(400);
    assertThat(delete(Site.MEMORY, "/plans")).isEqualTo(400);
  }

  @Test
  void itIsReadOnlyUnlessUnrestricted() {
    Site site = Site.REDIS_TWIN.afresh();
    site.admitted("/filter/plans", apiKey("k"));
    assertThat(delete(site, "/plans?key=k")).isEqualTo(405);
    assertThat(read(site, "/plans?key=k")).containsEntry("remaining", 0);
  }

  @Test
  void itIsNotExposedByDefault() {
    try (var app = new RunningApp(List.of(RunningApp.Open.class), "")) {
      assertThat(app.get("/actuator").body()).contains("health").doesNotContain("ratelimit");
      assertThat(app.get(ENDPOINT).statusCode()).isEqualTo(404);
    }
  }

  @Test
  void noKeyAppearsInRedisTheLogAMeterOrAResponse(CapturedOutput log) {
    String secret = "sk-live-4471";
    Site site = Site.REDIS.afresh();
    var seen = new StringBuilder();
    for (int i = 0; i < 4; i++) {
      for (String path :
          List.of(
              "/filter/secret?end=400&rows=" + secret,
              "/by-tenant?tenant=" + secret,
              ENDPOINT + "/secret?key=" + secret)) {
        HttpResponse<String> response = site.get(path, apiKey(secret));
        seen.append(response.headers().map()).append(response.body());
      }
    }
    site.bean(MeterRegistry.class).forEachMeter(meter -> seen.append(meter.getId()));
    try (var redis = new RespConnection(SharedRedis.host(), SharedRedis.port())) {
      List<String> keys = redis.call("KEYS", "*" + Site.KEY_PREFIX + "*");
      assertThat(keys).as("usage, settled failures, the block and the tenant's usage").hasSize(4);
      keys.forEach(key -> seen.append(key).append(redis.call("GET", key)));
    }
    assertThat(seen)
        .contains("blocked", "quota-exceeded", "ratelimit.decisions")
        .doesNotContain(secret);
    assertThat(log).contains("secret.cost").doesNotContain(secret);
  }
}
