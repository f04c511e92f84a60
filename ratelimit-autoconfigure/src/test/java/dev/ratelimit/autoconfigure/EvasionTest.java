package dev.ratelimit.autoconfigure;

import static dev.ratelimit.autoconfigure.Setup.yaml;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.RateLimiter;
import jakarta.servlet.Filter;
import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.context.runner.WebApplicationContextRunner;
import org.springframework.boot.web.servlet.FilterRegistrationBean;
import org.springframework.context.ApplicationContext;
import org.springframework.mock.web.MockFilterChain;
import org.springframework.mock.web.MockHttpServletRequest;
import org.springframework.mock.web.MockHttpServletResponse;

/** No variant of a request gets a quota that is not its own. */
class EvasionTest {

  private static final Filter LOGIN =
      (request, response, chain) -> {
        ((MockHttpServletRequest) request).setUserPrincipal(() -> "ann");
        chain.doFilter(request, response);
      };

  private static WebApplicationContextRunner rule(String settings) {
    return Setup.with(
        yaml("ratelimit.rules.a: { paths: /a, limit: 1, window: 1h, " + settings + " }"));
  }

  private static MockHttpServletResponse send(
      ApplicationContext context, Filter between, Consumer<MockHttpServletRequest> details)
      throws Exception {
    var request = new MockHttpServletRequest("POST", "/a");
    details.accept(request);
    var response = new MockHttpServletResponse();
    var servlet =
        new HttpServlet() {
          @Override
          protected void service(HttpServletRequest in, HttpServletResponse out) {}
        };
    new MockFilterChain(
            servlet,
            context.getBean("rateLimitFilterBeforeSecurity", Filter.class),
            between,
            context.getBean("rateLimitFilterAfterSecurity", Filter.class))
        .doFilter(request, response);
    return response;
  }

  private static MockHttpServletResponse send(
      ApplicationContext context, Consumer<MockHttpServletRequest> details) throws Exception {
    return send(context, (request, response, chain) -> chain.doFilter(request, response), details);
  }

  private static Consumer<MockHttpServletRequest> apiKey(String key) {
    return request -> request.addHeader("X-API-Key", key);
  }

  @ParameterizedTest
  @CsvSource({"POST,post", "GET,head"})
  void aMethodInLowerCaseIsCovered(String covered, String sent) {
    rule("methods: " + covered)
        .run(
            context -> {
              send(context, request -> request.setMethod(covered));
              assertThat(send(context, request -> request.setMethod(sent)).getStatus())
                  .isEqualTo(429);
            });
  }

  @ParameterizedTest
  @ValueSource(strings = {"ann\1", "\1\u2003\2ann", "ann\u2003\1"})
  void paddingMakesNoNewKey(String padded) {
    rule("key: 'param:username'")
        .run(
            context -> {
              send(context, request -> request.setParameter("username", "ann"));
              assertThat(
                      send(context, request -> request.setParameter("username", padded))
                          .getStatus())
                  .isEqualTo(429);
            });
  }

  @Test
  void onlyTheNamedClientGetsItsTier() {
    rule("key: client-id, tier-by: client-id, tiers: { '[user:ann]': { limit: 9 }, k-1: { limit: 5 } }")
        .run(
            context -> {
              String limit = "X-RateLimit-Limit";
              assertThat(
                      send(context, request -> request.setUserPrincipal(() -> "ann"))
                          .getHeader(limit))
                  .isEqualTo("9");
              assertThat(context.getBean(RateLimiter.class).peek("a", "user:ann").remaining())
                  .isEqualTo(8);
              assertThat(send(context, apiKey("k-1")).getHeader(limit)).isEqualTo("5");
              for (String other : new String[] {"ann", "user:ann", "USER:ann", "K-1", "k_1"}) {
                assertThat(send(context, apiKey(other)).getHeader(limit)).as(other).isEqualTo("1");
              }
            });
  }

  @ParameterizedTest
  @CsvSource({"Cookie,429", "X-API-Key,429", "Accept,200"})
  void aPreflightIsFreeOnlyWithoutCredentials(String header, int status) {
    Consumer<MockHttpServletRequest> preflight =
        request -> {
          request.setMethod("OPTIONS");
          request.addHeader("Origin", "http://127.0.0.1:1");
          request.addHeader("Access-Control-Request-Method", "GET");
          request.addHeader(header, "a=b");
        };
    rule("key: ip-address")
        .run(
            context -> {
              send(context, preflight);
              assertThat(send(context, preflight).getStatus()).isEqualTo(status);
            });
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void clientIdIsTheUserOfTheApplicationsOwnFilter(boolean registered) {
    WebApplicationContextRunner runner = rule("key: client-id");
    (registered
            ? runner.withBean(
                FilterRegistrationBean.class, () -> new FilterRegistrationBean<>(LOGIN))
            : runner.withBean(Filter.class, () -> LOGIN))
        .run(
            context -> {
              send(context, LOGIN, apiKey("1"));
              assertThat(send(context, LOGIN, apiKey("2")).getStatus()).isEqualTo(429);
            });
  }

  @Test
  void clientIdIsDecidedEarlyWhereNoFilterCanAuthenticate() {
    rule("key: client-id")
        .run(
            context -> {
              send(context, apiKey("1"));
              assertThat(send(context, (request, response, chain) -> {}, apiKey("1")).getStatus())
                  .isEqualTo(429);
            });
  }

  @ParameterizedTest
  @CsvSource({
    "server.forward-headers-strategy=native, true",
    "spring.main.cloud-platform=kubernetes, true",
    "server.forward-headers-strategy=framework, false",
    "spring.main.cloud-platform=none, false"
  })
  void undertowsOwnForwardingStopsStartUp(String property, boolean stops) {
    rule("key: ip-address")
        .withPropertyValues(property)
        .withBean("undertowServletWebServerFactory", Object.class)
        .run(
            context -> {
              if (stops) {
                assertThat(Setup.analysisOf(context.getStartupFailure()))
                    .contains("Undertow", "framework");
              } else {
                assertThat(context).hasNotFailed();
              }
            });
  }
}
