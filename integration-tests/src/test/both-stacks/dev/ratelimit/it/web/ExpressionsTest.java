package dev.ratelimit.it.web;

import static dev.ratelimit.it.web.Site.rule;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.it.RunningApp;
import dev.ratelimit.testsupport.Poll;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RestController;

/** Tiers, outcomes and expressions over a request and its response mean the same on every stack. */
@Tag("every-server")
class ExpressionsTest {
  private static final String CLIENT = "127.0.0.1";
  private static final String[] ANN = {"Authorization", Accounts.basic("ann", "secret")};
  private static final List<List<String>> KEYS =
      List.of(
          List.of("#request.getHeader('x-tenant')", "acme"),
          List.of("#request.getHeaders('X-Tenant').nextElement()", "acme"),
          List.of("#request.getParameter('q')+#request.getParameter('f')", "a bc"),
          List.of(
              "#request.method+#request.requestURI+#request.queryString", "POST/keys/%61q=a%20b"),
          List.of("#request.contextPath+#request.servletPath", "/keys/a"),
          List.of("#request.scheme+#request.serverName+#request.secure", "http127.0.0.1false"),
          List.of(
              "#request.contentType+#request.contentLength", "application/x-www-form-urlencoded3"),
          List.of("#request.cookies[0].name+#request.cookies[0].value", "planpro"),
          List.of("#request.remoteAddr+#request.locale", "127.0.0.1de"),
          List.of("#request.userPrincipal.name+#request.remoteUser", "annann"),
          List.of("''+#request.isUserInRole('USER')+#request.isUserInRole('ADMIN')", "truefalse"));

  private static final String RULES =
      IntStream.range(0, KEYS.size())
              .mapToObj(i -> rule("key" + i, "paths=/keys/** limit=1 key=" + KEYS.get(i).get(0)))
              .collect(Collectors.joining())
          + rule("roles", "paths=/roles key=user-id limit=1 tier-by=role tiers.user.limit=3")
          + rule("plans", "paths=/plans limit=1 tier-by=header:Plan tiers.pro.limit=2")
          + rule("beans", "paths=/beans limit=1 tier-by=bean:tenants tiers.acme.limit=2")
          + rule("cost", "paths=/cost limit=9 cost=#request.getParameter('rows')")
          + rule("when", "paths=/when limit=1 when=#request.getHeader('Kind')=='dear'")
          + rule("status", "paths=/ends/** limit=900 actual-cost=#response.status")
          + rule(
              "header",
              "paths=/ends/** limit=900 cost=9 actual-cost=#response.getHeader('X-Tokens')")
          + rule("failures", "paths=/ends/** limit=9 count=failures");

  @RegisterExtension
  static final Apps<String> apps =
      new Apps<>(
          rules ->
              Site.secured(
                  rules,
                  Accounts.class,
                  Stack.Login.class,
                  Stack.Reports.class,
                  Stack.Tenants.class,
                  Handlers.class));

  private final RunningApp app = apps.afresh(RULES + rule("user", "limit=1"));

  @RestController
  static class Handlers {
    @GetMapping("/ends/{status}")
    ResponseEntity<String> answer(@PathVariable int status) {
      return ResponseEntity.status(status).header("X-Tokens", "30").body("done");
    }

    @GetMapping("/ends/handled")
    String handled() {
      throw new ArithmeticException();
    }

    @ExceptionHandler
    String apology(ArithmeticException e) {
      return "sorry";
    }
  }

  private List<Integer> statuses(int requests, String path, String... headers) {
    return app.statuses(
        requests, path, Stream.of(ANN, headers).flatMap(Stream::of).toArray(String[]::new));
  }

  @Test
  void aRequestHasTheSameMembers() {
    String[] headers = {
      ANN[0],
      ANN[1],
      "X-Tenant",
      "acme",
      "Cookie",
      "plan=pro",
      "Accept-Language",
      "de",
      "Content-Type",
      "application/x-www-form-urlencoded"
    };
    assertThat(app.send("POST", "/keys/%61?q=a%20b", "f=c", headers).statusCode()).isEqualTo(200);
    for (int i = 0; i < KEYS.size(); i++) {
      assertThat(Site.remaining(app, "key" + i, KEYS.get(i).get(1))).as("%s", KEYS.get(i)).isZero();
    }
  }

  @Test
  void aTierComesFromARoleAHeaderOrABean() {
    assertThat(statuses(4, "/roles")).containsExactly(200, 200, 200, 429);
    assertThat(statuses(2, "/plans")).containsExactly(200, 429);
    assertThat(statuses(2, "/plans", "Plan", "pro")).containsExactly(200, 429);
    assertThat(statuses(3, "/beans", "Tenant", "acme")).containsExactly(200, 200, 429);
  }

  @Test
  void aCostAndAConditionComeFromTheRequest() {
    assertThat(statuses(3, "/cost?rows=4")).containsExactly(200, 200, 429);
    assertThat(statuses(2, "/when")).containsOnly(200);
    assertThat(statuses(2, "/when", "Kind", "dear")).containsExactly(200, 429);
  }

  @ParameterizedTest
  @CsvSource({"201,201,30,0", "404,404,30,1", "handled,200,9,1"})
  void aResponseSettlesCostsAndCountsAsAFailureOrNot(
      String end, int status, int tokens, int failures) {
    assertThat(statuses(1, "/ends/" + end)).containsExactly(status);
    Poll.until(
        "the status is settled", () -> Site.remaining(app, "status", CLIENT) == 900 - status);
    Poll.until(
        "the tokens are settled", () -> Site.remaining(app, "header", CLIENT) == 900 - tokens);
    assertThat(Site.remaining(app, "failures", CLIENT)).isEqualTo(9 - failures);
  }
}
