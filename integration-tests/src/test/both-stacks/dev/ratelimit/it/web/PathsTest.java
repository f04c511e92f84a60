package dev.ratelimit.it.web;

import static dev.ratelimit.it.web.Site.rule;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.it.RunningApp;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@Tag("every-server")
class PathsTest {

  private static final String RULES =
      rule("login", "paths=/login,/servlet/login limit=1")
          + rule("reads", "paths=/reads methods=GET limit=1")
          + rule("api", "paths=/api/** exclude-paths=/api/health/** limit=1");

  @RegisterExtension
  static final Apps<String> apps =
      new Apps<>(prefix -> Site.open(prefix.isEmpty() ? RULES : RULES + Stack.UNDER_SHOP_MVC));

  @ParameterizedTest
  @CsvSource({"'', ''", "/shop/mvc, ''", "'', /servlet"})
  void noSpellingOfAnExhaustedPathReachesTheHandler(String prefix, String servlet) {
    RunningApp app = apps.afresh(prefix);
    String base = prefix + servlet;
    assertThat(app.statuses(2, base + "/login")).containsExactly(200, 429);

    for (String spelling : List.of("/%6cogin", "/%6Cogin", "/login;a=b", "/login/", "/login?a=b")) {
      assertThat(app.get(base + spelling).statusCode()).as(spelling).isEqualTo(429);
    }
    // A server may reject these itself.
    for (String spelling :
        List.of("/./login", "/a/../login", "//login", "/%2e/login", "/;a/login")) {
      assertThat(app.get(base + spelling).statusCode()).as(spelling).isIn(400, 429);
    }
    assertThat(Site.handled(app)).isOne();
    assertThat(app.statuses(2, base + "/logins")).containsOnly(200);
  }

  @Tag("servlet")
  @Test
  void aPlainServletUnderAContextPathKeepsItsOwnPrefix() {
    RunningApp app = apps.afresh("/shop/mvc");
    assertThat(app.statuses(2, "/shop/servlet/login")).containsExactly(200, 429);
    assertThat(app.get("/%73hop/servlet/login").statusCode()).isEqualTo(429);
  }

  @Test
  void aGetRuleCoversHeadAndNoOtherMethod() {
    RunningApp app = apps.afresh("");
    assertThat(app.get("/reads").statusCode()).isEqualTo(200);
    assertThat(app.send("HEAD", "/reads", "").statusCode()).isEqualTo(429);
    assertThat(app.send("POST", "/reads", "").statusCode()).isEqualTo(200);
  }

  @Test
  void excludedPathsAreFreeButLeadNowhereElse() {
    RunningApp app = apps.afresh("");
    assertThat(app.statuses(2, "/api/orders")).containsExactly(200, 429);
    assertThat(app.statuses(2, "/api/health/live")).containsOnly(200);
    assertThat(Site.quota(app.get("/api/health"))).isEmpty();
    assertThat(app.get("/api/health/../orders").statusCode()).isEqualTo(429);
    assertThat(app.get("/api/orders/../health").statusCode()).isEqualTo(429);
  }
}
