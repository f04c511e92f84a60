package dev.ratelimit.it.web;

import static dev.ratelimit.it.web.Site.rule;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.RateLimited;
import dev.ratelimit.Reservation;
import dev.ratelimit.it.RunningApp;
import jakarta.servlet.Filter;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.context.ApplicationEventPublisher;
import org.springframework.context.annotation.Bean;
import org.springframework.security.authentication.AuthenticationManager;
import org.springframework.security.authentication.UsernamePasswordAuthenticationToken;
import org.springframework.security.config.Customizer;
import org.springframework.security.config.annotation.authentication.configuration.AuthenticationConfiguration;
import org.springframework.security.config.annotation.web.builders.HttpSecurity;
import org.springframework.security.core.Authentication;
import org.springframework.security.core.AuthenticationException;
import org.springframework.security.core.context.SecurityContextHolder;
import org.springframework.security.web.SecurityFilterChain;
import org.springframework.security.web.authentication.AbstractAuthenticationProcessingFilter;
import org.springframework.security.web.authentication.UsernamePasswordAuthenticationFilter;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

/** An application's own logins, and its tokens, which Security announces like a right password. */
class OwnLoginsTest {

  private static final String RULES =
      rule("login", "paths=/login,/own/* methods=POST count=failed-logins limit=3")
          + rule("by-annotation", "count=failed-logins limit=3");

  @RegisterExtension
  static final Apps<String> apps =
      new Apps<>(
          store ->
              Site.secured(
                  RULES + "ratelimit.store=" + store, Accounts.class, Tokens.class, Logins.class));

  private RunningApp app = apps.afresh("memory");

  private static Authentication check(AuthenticationManager manager, String user, String secret) {
    return manager.authenticate(new UsernamePasswordAuthenticationToken(user, secret));
  }

  static class Tokens {

    @Bean
    AuthenticationManager manager(AuthenticationConfiguration configuration) throws Exception {
      return configuration.getAuthenticationManager();
    }

    @Bean
    SecurityFilterChain chain(
        HttpSecurity http, AuthenticationManager manager, ApplicationEventPublisher events)
        throws Exception {
      var interactive = new InteractiveTokens(manager);
      interactive.setApplicationEventPublisher(events);
      return http.addFilterBefore(tokens(manager), UsernamePasswordAuthenticationFilter.class)
          .addFilterBefore(interactive, UsernamePasswordAuthenticationFilter.class)
          .addFilterAfter(login(manager), UsernamePasswordAuthenticationFilter.class)
          .formLogin(Customizer.withDefaults())
          .csrf(csrf -> csrf.disable())
          .build();
    }

    private static Filter tokens(AuthenticationManager manager) {
      return (request, response, chain) -> {
        for (String header : new String[] {"Authorization", "X-Token"}) {
          String token = ((HttpServletRequest) request).getHeader(header);
          if (token != null) {
            check(manager, "mallory", token.replace("Bearer ", ""));
          }
        }
        chain.doFilter(request, response);
      };
    }

    /** Redirects, whether the password is right or wrong. */
    private static Filter login(AuthenticationManager manager) {
      return (request, response, chain) -> {
        if (!((HttpServletRequest) request).getRequestURI().equals("/own/filter")) {
          chain.doFilter(request, response);
          return;
        }
        try {
          check(manager, "ann", request.getParameter("password"));
          ((HttpServletResponse) response).sendRedirect("/");
        } catch (AuthenticationException wrong) {
          ((HttpServletResponse) response).sendRedirect("/login?error");
        }
      };
    }
  }

  /** Built on the base class of login filters, and so announced as a login. */
  static class InteractiveTokens extends AbstractAuthenticationProcessingFilter {

    InteractiveTokens(AuthenticationManager manager) {
      super(request -> request.getHeader("X-Interactive") != null, manager);
      setAuthenticationSuccessHandler((request, response, user) -> {});
    }

    @Override
    public Authentication attemptAuthentication(
        HttpServletRequest request, HttpServletResponse response) {
      return check(getAuthenticationManager(), "mallory", request.getHeader("X-Interactive"));
    }

    @Override
    protected void successfulAuthentication(
        HttpServletRequest request,
        HttpServletResponse response,
        FilterChain chain,
        Authentication user)
        throws IOException, ServletException {
      super.successfulAuthentication(request, response, chain, user);
      chain.doFilter(request, response);
    }
  }

  @RestController
  static class Logins {
    private final AuthenticationManager manager;

    Logins(AuthenticationManager manager) {
      this.manager = manager;
    }

    @PostMapping("/own/silent")
    void silently(@RequestParam("password") String password, Reservation attempt) {
      if (password.equals("secret")) {
        attempt.loginSucceeded();
      }
    }

    @RateLimited("by-annotation")
    @PostMapping("/annotated/container")
    void throughTheRequest(HttpServletRequest request) throws ServletException {
      request.login("ann", request.getParameter("password"));
    }

    @RateLimited("by-annotation")
    @PostMapping("/annotated/context")
    void throughTheContext(@RequestParam("password") String password) {
      if (password.equals("secret")) {
        SecurityContextHolder.getContext()
            .setAuthentication(
                UsernamePasswordAuthenticationToken.authenticated("ann", null, List.of()));
      }
    }

    @PostMapping("/own/both")
    void tokenAndThenPassword(@RequestParam("password") String password) {
      check(manager, "mallory", "secret");
      check(manager, "ann", password);
    }
  }

  private long served(String path, String password, String header, String value) {
    String[] headers = {"Content-Type", "application/x-www-form-urlencoded", header, value};
    String form = "username=ann&password=" + password;
    return IntStream.range(0, 6)
        .filter(i -> app.send("POST", path, form, headers).statusCode() != 429)
        .count();
  }

  @ParameterizedTest
  @CsvSource({
    "/login, Authorization, Bearer secret",
    "/login, X-Token, secret",
    "/login, X-Interactive, secret",
    "/own/filter, X-Token, secret",
    "/own/silent, Authorization, Bearer secret",
    "/own/silent, X-Token, secret",
    "/own/silent, X-Interactive, secret"
  })
  void aGuessersOwnTokenBuysNoGuessBack(String path, String header, String token) {
    assertThat(served(path, "secret", header, token)).isEqualTo(6);
    assertThat(served(path, "guess", header, token)).isEqualTo(3);
  }

  @ParameterizedTest
  @ValueSource(strings = {"/own/filter", "/annotated/container", "/annotated/context"})
  void correctLoginsAreFreeAndGuessesCount(String path) {
    assertThat(served(path, "secret", "Accept", "*/*")).isEqualTo(6);
    assertThat(served(path, "guess", "Accept", "*/*")).isEqualTo(3);
  }

  @ParameterizedTest
  @ValueSource(strings = {"memory", "redis"})
  void aFailureOutweighsAnEarlierSuccess(String store) {
    app = apps.afresh(store);
    assertThat(served("/own/both", "secret", "Accept", "*/*")).isEqualTo(6);
    assertThat(served("/own/both", "guess", "Accept", "*/*")).isEqualTo(3);
  }
}
