package dev.ratelimit.it.web;

import static dev.ratelimit.it.web.Site.rule;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.RateLimited;
import dev.ratelimit.it.RunningApp;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.security.authentication.ReactiveAuthenticationManager;
import org.springframework.security.authentication.UserDetailsRepositoryReactiveAuthenticationManager;
import org.springframework.security.authentication.UsernamePasswordAuthenticationToken;
import org.springframework.security.config.web.server.SecurityWebFiltersOrder;
import org.springframework.security.config.web.server.ServerHttpSecurity;
import org.springframework.security.core.Authentication;
import org.springframework.security.core.context.SecurityContextImpl;
import org.springframework.security.core.userdetails.ReactiveUserDetailsService;
import org.springframework.security.crypto.password.PasswordEncoder;
import org.springframework.security.web.server.SecurityWebFilterChain;
import org.springframework.security.web.server.authentication.AuthenticationWebFilter;
import org.springframework.security.web.server.context.WebSessionServerSecurityContextRepository;
import org.springframework.security.web.server.util.matcher.ServerWebExchangeMatchers;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/** The ways in which WebFlux applications write a login of their own. Security announces none. */
class OwnLoginsTest {
  private static final String[] MALLORYS_TOKEN = {"Authorization", "Bearer secret"};

  @RegisterExtension
  static final Apps<String> apps =
      new Apps<>(rules -> Site.secured(rules, Accounts.class, Logins.class));

  private final RunningApp app =
      apps.afresh(
          rule("login", "paths=/own/* methods=POST count=failed-logins limit=3")
              + rule("by-annotation", "count=failed-logins limit=3")
              + rule("errors", "paths=/logout count=failures limit=1"));

  @RestController
  static class Logins {
    @Autowired ApplicationContext context;

    @Bean
    static UserDetailsRepositoryReactiveAuthenticationManager manager(
        ReactiveUserDetailsService users, PasswordEncoder passwords) {
      var manager = new UserDetailsRepositoryReactiveAuthenticationManager(users);
      manager.setPasswordEncoder(passwords);
      return manager;
    }

    @Bean
    static SecurityWebFilterChain chain(
        ServerHttpSecurity http, UserDetailsRepositoryReactiveAuthenticationManager manager) {
      var tokens = new AuthenticationWebFilter(manager);
      tokens.setServerAuthenticationConverter(Logins::token);
      var login = new AuthenticationWebFilter(manager);
      login.setRequiresAuthenticationMatcher(ServerWebExchangeMatchers.pathMatchers("/own/filter"));
      login.setServerAuthenticationConverter(exchange -> Mono.just(attempt(exchange)));
      login.setAuthenticationSuccessHandler(
          (step, user) -> Stack.write(step.getExchange().getResponse(), "a token"));
      return http.addFilterAt(tokens, SecurityWebFiltersOrder.HTTP_BASIC)
          .addFilterAt(login, SecurityWebFiltersOrder.AUTHENTICATION)
          .csrf(csrf -> csrf.disable())
          .build();
    }

    private static Mono<Authentication> token(ServerWebExchange exchange) {
      return Mono.justOrEmpty(exchange.getRequest().getHeaders().getFirst("Authorization"))
          .map(header -> new UsernamePasswordAuthenticationToken("mallory", header.substring(7)));
    }

    private static Authentication attempt(ServerWebExchange exchange) {
      return new UsernamePasswordAuthenticationToken(
          "ann", exchange.getRequest().getQueryParams().getFirst("password"));
    }

    /**
     * Checks the caller's token late, as a repository of security contexts does when it is asked.
     */
    @PostMapping("/own/manager")
    Mono<String> byManager(ServerWebExchange exchange) {
      var manager = context.getBean(ReactiveAuthenticationManager.class);
      return token(exchange)
          .flatMap(manager::authenticate)
          .then(manager.authenticate(attempt(exchange)))
          .thenReturn("a token")
          .onErrorReturn("wrong");
    }

    /** The first check is of something that no header shows, such as a client's secret. */
    @PostMapping("/own/both")
    Mono<String> twice(ServerWebExchange exchange) {
      return context
          .getBean(ReactiveAuthenticationManager.class)
          .authenticate(new UsernamePasswordAuthenticationToken("mallory", "secret"))
          .then(byManager(exchange));
    }

    @RateLimited("by-annotation")
    @PostMapping("/annotated/manager")
    Mono<String> annotatedByManager(ServerWebExchange exchange) {
      return byManager(exchange);
    }

    @RateLimited("by-annotation")
    @PostMapping("/annotated/session")
    Mono<Void> annotatedBySession(ServerWebExchange exchange, @RequestParam String password) {
      return bySession(exchange, password);
    }

    @PostMapping("/own/session")
    Mono<Void> bySession(ServerWebExchange exchange, @RequestParam String password) {
      var ann =
          new SecurityContextImpl(
              UsernamePasswordAuthenticationToken.authenticated("ann", null, List.of()));
      return password.equals("secret")
          ? new WebSessionServerSecurityContextRepository().save(exchange, ann)
          : Mono.empty();
    }
  }

  private long served(String path, String password, String... headers) {
    return IntStream.range(0, 6)
        .filter(
            i -> app.send("POST", path + "?password=" + password, "", headers).statusCode() != 429)
        .count();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "/own/manager",
        "/own/session",
        "/own/filter",
        "/own/both",
        "/annotated/manager",
        "/annotated/session"
      })
  void correctLoginsAreFreeAndGuessesCount(String path) {
    assertThat(served(path, "secret")).isEqualTo(6);
    assertThat(served(path, "guess")).isEqualTo(3);
  }

  @ParameterizedTest
  @ValueSource(strings = {"/own/manager", "/own/session", "/own/filter"})
  void aGuessersOwnTokenBuysNoGuessBack(String path) {
    assertThat(served(path, "guess", MALLORYS_TOKEN)).isEqualTo(3);
  }

  @Test
  void aLogoutIsNoFailure() {
    assertThat(served("/logout", "")).isEqualTo(6);
  }
}
