package dev.ratelimit.it.web;

import static org.assertj.core.api.Assertions.assertThat;

import com.jayway.jsonpath.JsonPath;
import dev.ratelimit.it.RunningApp;
import dev.ratelimit.test.SettableClock;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Overrides and bans through the actuator. */
class SupportTest {
  private static final String API = "/actuator/ratelimit/api";
  private static final String KEY = "a-long-key-of-some-customer-wxyz";

  private static HttpResponse<String> post(RunningApp app, String json) {
    return app.send(
        "POST",
        API,
        json.replace('\'', '"').replace("KEY", KEY),
        "Content-Type",
        "application/json");
  }

  @Test
  void supportRaisesBansListsAndRemoves() {
    String properties =
        Site.rule("api", "paths=/api/** key=client-id limit=1")
            + """
        ratelimit.store=redis
        management.endpoints.web.exposure.include=ratelimit
        management.endpoint.ratelimit.access=unrestricted
        """;
    try (RunningApp app = Site.open(properties)) {
      assertThat(post(app, "{'key': 'KEY', 'limit': 2, 'duration': '1h'}").body())
          .contains("all instances");
      assertThat(app.statuses(3, "/api/a", "X-API-Key", KEY)).containsExactly(200, 200, 429);
      assertThat(JsonPath.<Integer>read(app.get(API + "?key=" + KEY).body(), "override.limit"))
          .isEqualTo(2);

      String rules = app.get("/actuator/ratelimit").body();
      assertThat(rules).contains("****wxyz").doesNotContain(KEY);
      String id = JsonPath.read(rules, "rules[0].mostRefused[0].id");
      post(app, "{'id': '" + id + "', 'limit': 0, 'duration': '2h'}");
      HttpResponse<String> banned = app.get("/api/a", "X-API-Key", KEY);
      assertThat(banned.statusCode()).isEqualTo(429);
      assertThat(banned.headers().firstValue("Retry-After")).hasValue("7200");

      post(app, "{'key': 'user:ann', 'limit': 'unlimited'}");
      String first = app.get(API + "/overrides?size=1").body();
      String rest = app.get(API + "/overrides?after=" + JsonPath.read(first, "next")).body();
      assertThat(first + rest)
          .containsOnlyOnce("unlimited")
          .containsOnlyOnce("until")
          .doesNotContain(KEY);

      for (String mistake :
          List.of(
              "{'limit': 5}",
              "{'key': 'KEY', 'limit': -1}",
              "{'key': 'KEY', 'limit': 1.5}",
              "{'key': 'KEY', 'limit': 2000000000}",
              "{'key': 'KEY', 'limit': 5, 'duration': 'soon'}",
              "{'id': 'x'}")) {
        assertThat(post(app, mistake).statusCode()).as(mistake).isEqualTo(400);
      }
      post(app, "{'key': 'KEY'}");
      app.bean(SettableClock.class).advance(Duration.ofMinutes(2));
      post(app, "{'pause': '10s'}");
      assertThat(app.get("/api/a").headers().firstValue("Retry-After")).hasValue("10");
      post(app, "{'pause': 0}");
      assertThat(app.statuses(2, "/api/a", "X-API-Key", KEY)).containsExactly(200, 429);
    }
  }
}
