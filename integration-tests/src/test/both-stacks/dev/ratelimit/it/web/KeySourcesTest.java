package dev.ratelimit.it.web;

import static dev.ratelimit.it.web.Site.rule;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.RateLimited;
import dev.ratelimit.internal.rule.LiveRules;
import dev.ratelimit.it.RunningApp;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

class KeySourcesTest {

  private static final String XFF = "X-Forwarded-For";
  private static final String RULES =
      """
      ratelimit.trusted-proxies=127.0.0.1
      ratelimit.exempt=192.0.2.0/24,2001:db8:e::1
      ratelimit.client-id-header=Token
      """
          + rule("header", "paths=/header key=header:Tenant limit=1")
          + rule("param", "paths=/param key=param:tenant limit=1")
          + rule("cookie", "paths=/cookie key=cookie:tenant limit=1")
          + rule("path", "paths=/path/{tenant} key=path:tenant limit=1")
          + rule("bean", "paths=/bean key=bean:tenants limit=1")
          + rule("client", "paths=/client key=client-id limit=1")
          + rule("user", "paths=/user key=user-id limit=1")
          + rule("global", "paths=/global key=global limit=1")
          + rule("pair", "paths=/pair key=header:A,header:B limit=1");

  @RegisterExtension
  static final Apps<String> apps =
      new Apps<>(rules -> Site.open(rules, Handlers.class, Stack.Tenants.class));

  private final RunningApp app = apps.afresh(RULES);

  @RestController
  static class Handlers {

    @RateLimited("path")
    @GetMapping("/annotated/{tenant}")
    String annotated() {
      return "ok";
    }
  }

  private int status(String path, String... headers) {
    return app.get(path, headers).statusCode();
  }

  @ParameterizedTest
  @CsvSource({
    "header, /header,          Tenant, @",
    "param,  /param?tenant=@,  Other,  x",
    "cookie, /cookie,          Cookie, other=x; tenant=@",
    "path,   /path/@,          Other,  x",
    "path,   /annotated/@,     Other,  x",
    "bean,   /bean,            Tenant, @",
    "client, /client,          Token,  @"
  })
  void eachValueHasOneQuotaFromAnyAddress(String rule, String path, String header, String value) {
    assertThat(status(path.replace("@", "a"), header, value.replace("@", "a"))).isEqualTo(200);
    assertThat(status(path.replace("@", "a"), header, value.replace("@", "a"), XFF, "203.0.113.1"))
        .isEqualTo(429);
    assertThat(Site.remaining(app, rule, "a")).isZero();
    assertThat(status(path.replace("@", "b"), header, value.replace("@", "b"))).isEqualTo(200);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "/header",
        "/param",
        "/param?tenant=",
        "/cookie",
        "/bean",
        "/client",
        "/user",
        "/pair"
      })
  void aMissingValueFallsBackToTheAddress(String path) {
    assertThat(app.statuses(2, path, XFF, "203.0.113.1")).containsExactly(200, 429);
    assertThat(app.statuses(2, path, XFF, "203.0.113.2")).containsExactly(200, 429);
  }

  @ParameterizedTest
  @ValueSource(strings = {"127.0.0.1", "ip:127.0.0.1", "%00ip:127.0.0.1"})
  void noValueSharesTheQuotaOfAnAddress(String value) {
    assertThat(status("/param?tenant=" + value)).isEqualTo(200);
    assertThat(status("/param")).isEqualTo(200);
  }

  @Test
  void spellingsOfAPathVariableAreOneKey() {
    assertThat(status("/path/a")).isEqualTo(200);
    assertThat(status("/path/%61")).isEqualTo(429);
    assertThat(status("/path/a;v=1")).isEqualTo(429);
  }

  @Test
  void thePartsOfACompoundKeyStayApart() {
    assertThat(app.statuses(2, "/pair", "A", "x,y", "B", "z")).containsExactly(200, 429);
    assertThat(status("/pair", "A", "x", "B", "y,z")).isEqualTo(200);
    assertThat(status("/pair", "A", "x%2Cy", "B", "z")).isEqualTo(200);
    assertThat(status("/pair", "A", "x")).isEqualTo(200);
    assertThat(status("/pair", "B", "x")).isEqualTo(200);
  }

  @Test
  void bootsOwnFiltersDoNotMakeClientIdWait() {
    assertThat(app.bean(LiveRules.class).current().rules().find("client").needsUser()).isFalse();
  }

  @Test
  void aGlobalRuleHasOneQuota() {
    assertThat(status("/global", XFF, "203.0.113.1")).isEqualTo(200);
    assertThat(status("/global", XFF, "203.0.113.2")).isEqualTo(429);
  }

  @ParameterizedTest
  @CsvSource({"/global,192.0.2.9", "/annotated/a,192.0.2.9:4000", "/header,2001:db8:e::1"})
  void anExemptAddressIsNeitherLimitedNorCharged(String path, String address) {
    assertThat(app.statuses(2, path, XFF, address)).containsOnly(200);
    assertThat(Site.quota(app.get(path, XFF, address))).isEmpty();
    assertThat(app.statuses(2, path, XFF, address + ", 2001:db8:e::2")).containsExactly(200, 429);
  }

  @Test
  void rulesWrittenAsAListLimit() {
    try (RunningApp listed = Site.open("spring.config.import=classpath:web/rule-list.yml")) {
      assertThat(listed.statuses(5, "/login")).containsOnly(200);
      assertThat(Site.quota(listed.get("/login"))).containsExactly("5", "0", "1800000301", "300");
      assertThat(Site.quota(listed.get("/other")))
          .containsExactly("1000000", "999994", "1800000002");
    }
  }
}
