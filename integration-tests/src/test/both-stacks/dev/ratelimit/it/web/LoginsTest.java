package dev.ratelimit.it.web;

import static dev.ratelimit.it.web.Accounts.basic;
import static dev.ratelimit.it.web.Site.quota;
import static dev.ratelimit.it.web.Site.rule;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.RateLimitEvent;
import dev.ratelimit.RateLimited;
import dev.ratelimit.Reservation;
import dev.ratelimit.it.RunningApp;
import dev.ratelimit.testsupport.Poll;
import java.net.URI;
import java.net.http.HttpResponse;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.context.event.EventListener;
import org.springframework.http.ResponseEntity;
import org.springframework.security.crypto.password.PasswordEncoder;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;

/** {@code count: failed-logins}, as a guesser and as an innocent user meet it. */
class LoginsTest {

  private static final String AUTHORIZATION = "Authorization";
  private static final String ADDRESS = "127.0.0.1";
  private static final String[] NO_HEADERS = {};
  private static final String[] MALLORYS_BASIC = {AUTHORIZATION, basic("mallory", "secret")};

  private static final String FORMS =
      rule("login", "paths=/login,/own/* methods=POST count=failed-logins limit=5")
          + rule(
              "account", "paths=/named count=failed-logins key=param:username limit=2 block-for=1h")
          + rule("exact", "paths=/exact key=param:username limit=1")
          + rule("any-case", "paths=/any-case key=header:Team ignore-case=true limit=1");
  private static final String EVERYWHERE =
      rule("login", "paths=/** count=failed-logins limit=5 block-for=15m")
          + rule("errors", "paths=/api/** count=failures limit=100")
          + rule("user", "paths=/api/** key=user-id limit=1000");

  enum Variant {
    FORMS,
    FORMS_ON_REDIS,
    EVERYWHERE,
    EVERYWHERE_ON_REDIS,
    /** The application's own AuthenticationManager publishes no events. */
    EVERYWHERE_UNANNOUNCED,
    NO_SECURITY
  }

  @RegisterExtension static final Apps<Variant> apps = new Apps<>(LoginsTest::start);

  private static RunningApp start(Variant variant) {
    String name = variant.name();
    String settings =
        (name.startsWith("EVERYWHERE") ? EVERYWHERE : FORMS)
            + rule("by-annotation", "count=failed-logins limit=5")
            + (name.endsWith("REDIS") ? "ratelimit.store=redis\n" : "")
            + "management.endpoints.web.exposure.include=ratelimit\nmanagement.endpoint.ratelimit.access=unrestricted\n"
            + "announced="
            + !name.endsWith("UNANNOUNCED");
    return variant == Variant.NO_SECURITY
        ? Site.open(settings, Accounts.class, OwnLogin.class, Events.class)
        : Site.secured(settings, Accounts.class, OwnLogin.class, Stack.SignIn.class);
  }

  record Form(String password) {}

  @RestController
  static class OwnLogin {

    private final PasswordEncoder passwords;

    OwnLogin(PasswordEncoder passwords) {
      this.passwords = passwords;
    }

    /** Answers alike, whether the password is right or wrong. */
    @PostMapping("/own/{status:\\d+}")
    ResponseEntity<String> logIn(
        @PathVariable("status") int status, Form form, Reservation attempt) {
      if (passwords.matches(form.password(), "secret")) {
        attempt.loginSucceeded();
      }
      return ResponseEntity.status(status).location(URI.create("/login?error")).body("the form");
    }

    @RateLimited("by-annotation")
    @PostMapping("/annotated")
    ResponseEntity<String> annotated(Form form, Reservation attempt) {
      return logIn(200, form, attempt);
    }

    @RateLimited("by-annotation")
    @PostMapping("/annotated/token")
    String token() {
      return "a token";
    }

    @RateLimited("login")
    @PostMapping("/annotated/shared")
    ResponseEntity<String> underThePathsRule(Form form, Reservation attempt) {
      return logIn(200, form, attempt);
    }

    @GetMapping("/missing")
    ResponseEntity<String> missing() {
      return ResponseEntity.notFound().build();
    }
  }

  static class Events {

    final List<String> keys = new CopyOnWriteArrayList<>();

    @EventListener
    void blocked(RateLimitEvent.KeyBlocked event) {
      keys.add(event.key());
    }
  }

  private static RunningApp app(Variant variant) {
    RunningApp app = apps.afresh(variant);
    app.bean(Accounts.class).checks.set(0);
    return app;
  }

  private static CompletableFuture<HttpResponse<String>> post(
      RunningApp app, String path, String form, String... headers) {
    String[] all =
        Stream.concat(
                Stream.of("Content-Type", "application/x-www-form-urlencoded"), Stream.of(headers))
            .toArray(String[]::new);
    return app.sendAsync("POST", path, form, all);
  }

  private static CompletableFuture<HttpResponse<String>> logIn(
      RunningApp app, String path, String password, String... headers) {
    return path.startsWith("/api")
        ? app.sendAsync("GET", path, "", AUTHORIZATION, basic("ann", password))
        : post(app, path, "username=ann&password=" + password, headers);
  }

  private static long servedInTurn(
      int requests, Supplier<CompletableFuture<HttpResponse<String>>> request) {
    return Stream.generate(request)
        .limit(requests)
        .filter(each -> each.join().statusCode() != 429)
        .count();
  }

  private static long servedAtOnce(
      int requests, Supplier<CompletableFuture<HttpResponse<String>>> request) {
    Iterator<CompletableFuture<HttpResponse<String>>> sent =
        Stream.generate(request).limit(requests).toList().iterator();
    return servedInTurn(requests, sent::next);
  }

  private static String[] cookieOf(RunningApp app, String user, String name) {
    return post(app, "/login", "username=" + user + "&password=secret")
        .join()
        .headers()
        .allValues("Set-Cookie")
        .stream()
        .filter(cookie -> cookie.matches("(?i)\\w*" + name + ".*"))
        .map(cookie -> new String[] {"Cookie", cookie.substring(0, cookie.indexOf(';'))})
        .findFirst()
        .orElseThrow();
  }

  @ParameterizedTest
  @CsvSource({
    "FORMS,/login",
    "FORMS_ON_REDIS,/login",
    "FORMS,/own/302",
    "FORMS,/annotated",
    "NO_SECURITY,/own/302",
    "NO_SECURITY,/own/200",
    "EVERYWHERE,/api/a",
    "EVERYWHERE_ON_REDIS,/api/a",
    "EVERYWHERE,/login",
    "EVERYWHERE_UNANNOUNCED,/api/a",
    "EVERYWHERE_UNANNOUNCED,/login"
  })
  void allCorrectLoginsAreServedAndOnlyTheLimitOfGuessesIsTried(Variant variant, String path) {
    RunningApp app = app(variant);
    assertThat(servedAtOnce(30, () -> logIn(app, path, "secret"))).isEqualTo(30);

    app.bean(Accounts.class).checks.set(0);
    assertThat(servedAtOnce(60, () -> logIn(app, path, "guess"))).isEqualTo(5);
    assertThat(app.bean(Accounts.class).checks).hasValue(5);

    HttpResponse<String> refused = logIn(app, path, "secret").join();
    assertThat(refused.statusCode()).isEqualTo(429);
    assertThat(refused.headers().firstValueAsLong("Retry-After").orElseThrow())
        .isGreaterThanOrEqualTo(60);
  }

  @ParameterizedTest
  @ValueSource(strings = {"/login", "/own/302", "/own/200", "/annotated"})
  void aGuesserGainsNothingByCredentialsOfHisOwn(String path) {
    RunningApp app = app(Variant.FORMS);
    for (String[] own : List.of(NO_HEADERS, MALLORYS_BASIC, cookieOf(app, "mallory", "session"))) {
      Site.afresh(app);
      assertThat(servedInTurn(8, () -> logIn(app, path, "guess", own)))
          .as(List.of(own).toString())
          .isEqualTo(5);
    }
  }

  @Tag("servlet")
  @Test
  void norByARememberMeCookie() {
    RunningApp app = app(Variant.FORMS);
    String[] remembered = cookieOf(app, "mallory", "remember-me");
    assertThat(app.get("/api/a", remembered).statusCode()).isEqualTo(200);
    assertThat(servedInTurn(8, () -> logIn(app, "/own/302", "guess", remembered))).isEqualTo(5);
  }

  @ParameterizedTest
  @ValueSource(strings = {"EVERYWHERE", "EVERYWHERE_UNANNOUNCED"})
  void norByHisSessionOrApiKeyBesideABasicGuess(Variant variant) {
    RunningApp app = app(variant);
    String session = cookieOf(app, "mallory", "session")[1];
    assertThat(
            app.statuses(
                7,
                "/api/a",
                "Cookie",
                session,
                "X-API-Key",
                "valid",
                AUTHORIZATION,
                basic("ann", "guess")))
        .containsExactly(401, 401, 401, 401, 401, 429, 429);
  }

  @Test
  void norWhereAPathRuleHasTakenHisBasicCredentialsForTheLogin() {
    RunningApp app = app(Variant.EVERYWHERE);
    String path = "/annotated/shared";
    assertThat(servedInTurn(8, () -> logIn(app, path, "secret", MALLORYS_BASIC))).isEqualTo(8);
    assertThat(servedInTurn(8, () -> logIn(app, path, "guess", MALLORYS_BASIC))).isEqualTo(5);
  }

  @Test
  void aCorrectLoginGivesBackOnlyItself() {
    RunningApp app = app(Variant.FORMS);
    for (int i = 0; i < 4; i++) {
      logIn(app, "/login", "guess").join();
      logIn(app, "/login", "secret").join();
    }
    assertThat(servedInTurn(3, () -> logIn(app, "/login", "guess"))).isEqualTo(1);
  }

  @Tag("servlet")
  @ParameterizedTest
  @ValueSource(strings = {"/own/container", "/own/context"})
  void aHandlerThatSignsTheUserInIsSeenToAuthenticate(String path) {
    RunningApp app = app(Variant.FORMS);
    assertThat(servedInTurn(8, () -> logIn(app, path, "secret"))).isEqualTo(8);
    assertThat(servedInTurn(8, () -> logIn(app, path, "guess"))).isEqualTo(5);
  }

  @ParameterizedTest
  @ValueSource(strings = {"/own/token", "/annotated/token"})
  void basicCredentialsAloneAreALoginAtALoginPath(String path) {
    RunningApp app = app(Variant.FORMS);
    assertThat(servedInTurn(8, () -> app.sendAsync("POST", path, "", MALLORYS_BASIC))).isEqualTo(8);
  }

  @ParameterizedTest
  @ValueSource(strings = {"EVERYWHERE", "EVERYWHERE_UNANNOUNCED"})
  void theRightPasswordIsFreeWhateverStatusFollows(Variant variant) {
    RunningApp app = app(variant);
    assertThat(app.statuses(10, "/missing", MALLORYS_BASIC)).containsOnly(404);
    assertThat(servedInTurn(10, () -> post(app, "/api/orders", "a=1", MALLORYS_BASIC)))
        .isEqualTo(10);
  }

  @Test
  void evenWhereTheUserMayNotGo() {
    assertThat(app(Variant.EVERYWHERE).statuses(10, "/admin", MALLORYS_BASIC)).containsOnly(403);
  }

  @Tag("servlet")
  @Test
  void unlessNothingAnnouncesThatItWasRight() {
    assertThat(app(Variant.EVERYWHERE_UNANNOUNCED).statuses(6, "/admin", MALLORYS_BASIC))
        .containsExactly(403, 403, 403, 403, 403, 429);
  }

  @Test
  void requestsWithNoPasswordNeitherLockOutNorAreLockedOut() {
    RunningApp app = app(Variant.EVERYWHERE);
    String[] session = cookieOf(app, "bob", "session");
    List<Supplier<CompletableFuture<HttpResponse<String>>>> innocent =
        List.of(
            () -> app.sendAsync("GET", "/login", ""),
            () -> app.sendAsync("GET", "/missing", ""),
            () -> app.sendAsync("GET", "/api/a", ""),
            () -> app.sendAsync("GET", "/page", "", AUTHORIZATION, "Bearer token"),
            () -> post(app, "/contact", "text=hello"),
            () -> post(app, "/api/orders", "a=1", session));
    innocent.forEach(request -> assertThat(servedInTurn(6, request)).isEqualTo(6));

    assertThat(servedInTurn(8, () -> logIn(app, "/api/a", "guess"))).isEqualTo(5);
    innocent.forEach(request -> assertThat(servedInTurn(1, request)).isEqualTo(1));
  }

  @Test
  void anAdmittedResponseShowsTheUsersQuotaAndNoCountOfFailures() {
    RunningApp app = app(Variant.EVERYWHERE);
    assertThat(quota(logIn(app, "/api/a", "secret").join())).startsWith("1000", "999");
    assertThat(quota(logIn(app, "/api/a", "guess").join())).isEmpty();
  }

  @Test
  void anAccountHasOneQuotaInAnyLetterCase() {
    RunningApp app = app(Variant.NO_SECURITY);
    List<String> names = List.of("ann", "Ann", "+ANN");
    assertThat(
            names.stream().map(name -> post(app, "/named", "username=" + name).join().statusCode()))
        .containsExactly(200, 200, 429);
    assertThat(
            names.stream()
                .map(name -> app.get("/any-case", "Team", name.replace("+", "")).statusCode()))
        .containsExactly(200, 429, 429);
    assertThat(
            names.stream().map(name -> post(app, "/exact", "username=" + name).join().statusCode()))
        .containsOnly(200);
  }

  @Test
  void aClientThatFellBackToItsAddressIsResetByItsEventsKey() {
    RunningApp app = app(Variant.NO_SECURITY);
    assertThat(servedInTurn(3, () -> post(app, "/named", "other=1"))).isEqualTo(2);
    String key = "ip:" + ADDRESS;
    Poll.until("the block is announced", () -> app.bean(Events.class).keys.contains(key));

    assertThat(app.send("DELETE", "/actuator/ratelimit/account?key=" + key, "").statusCode())
        .isEqualTo(204);
    assertThat(servedInTurn(1, () -> post(app, "/named", "other=1"))).isEqualTo(1);
  }
}
