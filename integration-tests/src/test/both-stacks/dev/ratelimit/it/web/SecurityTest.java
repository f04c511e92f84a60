package dev.ratelimit.it.web;

import static dev.ratelimit.it.web.Accounts.basic;
import static dev.ratelimit.it.web.Site.rule;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.it.RunningApp;
import dev.ratelimit.testsupport.Poll;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.FieldSource;

class SecurityTest {

  private static final String AUTHORIZATION = "Authorization";
  private static final String ORIGIN = "http://127.0.0.1:1";
  private static final String REDIS = "ratelimit.store=redis";
  private static final String LATE = "spring.security.filter.order=500";
  static final List<String> PLACES =
      Stream.concat(Stream.of(REDIS), Stack.SECURITY_ORDERS.stream()).toList();
  private static final String RULES =
      rule("address", "paths=/api/** limit=4")
          + rule("user", "paths=/api/** key=user-id limit=1")
          + rule("client", "paths=/client key=client-id limit=1")
          + rule("login", "paths=/login methods=POST count=failures limit=2");

  @RegisterExtension
  static final Apps<String> apps =
      new Apps<>(
          settings ->
              Site.secured(
                  RULES + settings, Accounts.class, Stack.Login.class, Stack.Reports.class));

  private static RunningApp app(String settings) {
    RunningApp app = apps.afresh(settings);
    app.bean(Accounts.class).checks.set(0);
    return app;
  }

  private static int login(RunningApp app, String password) {
    return app.send(
            "POST",
            "/login",
            "username=ann&password=" + password,
            "Content-Type",
            "application/x-www-form-urlencoded")
        .statusCode();
  }

  @ParameterizedTest
  @FieldSource("PLACES")
  void badCredentialsCountAgainstTheAddress(String settings) {
    RunningApp app = app(settings);
    assertThat(app.statuses(6, "/api/a", AUTHORIZATION, basic("ann", "guess")))
        .containsExactly(401, 401, 401, 401, 429, 429);
    assertThat(app.bean(Accounts.class).checks).hasValue(4);
  }

  @ParameterizedTest
  @FieldSource("PLACES")
  void onlyFailedFormLoginsCount(String settings) {
    RunningApp app = app(settings);
    for (int i = 0; i < 3; i++) {
      assertThat(login(app, "secret")).isEqualTo(302);
      Poll.until("the login is refunded", () -> Site.remaining(app, "login", "127.0.0.1") == 2);
    }
    assertThat(List.of(login(app, "a"), login(app, "b"), login(app, "secret")))
        .containsExactly(302, 302, 429);
    assertThat(app.bean(Accounts.class).checks).hasValue(5);
  }

  @ParameterizedTest
  @FieldSource("PLACES")
  void usersHaveTheirOwnQuotasAndTheirRefusalsRefundTheAddress(String settings) {
    RunningApp app = app(settings);
    assertThat(Site.quota(app.get("/api/a", AUTHORIZATION, basic("ann", "secret"))))
        .containsExactly("1", "0", "1800000061");
    assertThat(Site.quota(app.get("/api/a", AUTHORIZATION, basic("ann", "secret"))))
        .containsExactly("1", "0", "1800000061", "60");
    assertThat(app.statuses(2, "/api/a", AUTHORIZATION, basic("bob", "secret")))
        .containsExactly(200, 429);
    Poll.until("the refunds are in", () -> Site.remaining(app, "address", "127.0.0.1") == 2);
  }

  @Test
  void clientIdIsTheUserWhateverApiKeyIsSent() {
    RunningApp app = app(REDIS);
    String ann = basic("ann", "secret");
    assertThat(app.get("/client", AUTHORIZATION, ann, "X-API-Key", "1").statusCode())
        .isEqualTo(200);
    assertThat(app.get("/client", AUTHORIZATION, ann, "X-API-Key", "2").statusCode())
        .isEqualTo(429);
    assertThat(Site.remaining(app, "client", "user:ann")).isZero();
  }

  @Test
  void aBeanCalledFromALaterFilterKnowsTheUser() {
    RunningApp app = app(REDIS);
    for (String user : List.of("ann", "bob")) {
      assertThat(app.statuses(2, "/other?report=1", AUTHORIZATION, basic(user, "secret")))
          .containsExactly(200, 429);
    }
  }

  @Test
  void aPreflightWithCredentialsIsCharged() {
    RunningApp app = app(LATE);
    for (int i = 0; i < 6; i++) {
      app.send(
          "OPTIONS",
          "/api/a",
          "",
          "Origin",
          ORIGIN,
          "Access-Control-Request-Method",
          "GET",
          AUTHORIZATION,
          basic("ann", "guess"));
    }
    assertThat(app.bean(Accounts.class).checks).hasValue(4);
  }

  @Tag("every-server")
  @Test
  void aRefusedCrossOriginRequestChecksNoPasswordAndOpensNoSession() {
    RunningApp app = app(LATE);
    app.statuses(4, "/api/a");

    HttpResponse<String> refused =
        app.get("/api/a?pass=secret", "Origin", ORIGIN, AUTHORIZATION, basic("ann", "secret"));

    assertThat(refused.statusCode()).isEqualTo(429);
    assertThat(app.bean(Accounts.class).checks).hasValue(0);
    assertThat(refused.headers().map())
        .doesNotContainKeys("Set-Cookie", "WWW-Authenticate", "Location");
  }
}
