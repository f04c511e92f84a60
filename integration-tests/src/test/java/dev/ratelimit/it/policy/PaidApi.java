package dev.ratelimit.it.policy;

import dev.ratelimit.KeyResolver;
import dev.ratelimit.Limit;
import dev.ratelimit.LimitResolver;
import dev.ratelimit.RateLimited;
import dev.ratelimit.test.SettableClock;
import jakarta.servlet.Filter;
import jakarta.servlet.http.HttpServletResponse;
import java.time.Instant;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicInteger;
import org.springframework.boot.web.servlet.FilterRegistrationBean;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.Order;
import org.springframework.http.ResponseEntity;
import org.springframework.security.authentication.ProviderManager;
import org.springframework.security.authentication.dao.DaoAuthenticationProvider;
import org.springframework.security.config.Customizer;
import org.springframework.security.config.annotation.web.builders.HttpSecurity;
import org.springframework.security.core.userdetails.User;
import org.springframework.security.core.userdetails.UserDetailsService;
import org.springframework.security.crypto.password.PasswordEncoder;
import org.springframework.security.provisioning.InMemoryUserDetailsManager;
import org.springframework.security.web.SecurityFilterChain;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

/** The application under test. Every user's password is "right". */
@Configuration(proxyBeanMethods = false)
@Import({
  PaidApi.Endpoints.class,
  PaidApi.Backend.class,
  PaidApi.Customers.class,
  PaidApi.Passwords.class,
  PaidApi.WholeController.class
})
class PaidApi {

  static final Instant START = Instant.parse("2030-01-01T00:00:00Z");

  final AtomicInteger inFlight = new AtomicInteger();

  @Bean
  SettableClock clock() {
    return new SettableClock(START);
  }

  @Bean
  UserDetailsService users() {
    return new InMemoryUserDetailsManager(
        User.withUsername("ann").password("right").roles("FREE").build(),
        User.withUsername("bob").password("right").roles("PRO").build(),
        User.withUsername("root").password("right").roles("PRO", "STAFF").build());
  }

  /** With a manager of the application's own, which publishes no events. */
  @Bean
  @Order(1)
  SecurityFilterChain own(HttpSecurity http, UserDetailsService users, Passwords passwords)
      throws Exception {
    var provider = new DaoAuthenticationProvider(users);
    provider.setPasswordEncoder(passwords);
    return http.securityMatcher("/own/**")
        .authenticationManager(new ProviderManager(provider))
        .formLogin(form -> form.loginProcessingUrl("/own/login"))
        .httpBasic(Customizer.withDefaults())
        .csrf(csrf -> csrf.disable())
        .build();
  }

  @Bean
  SecurityFilterChain standard(HttpSecurity http) throws Exception {
    return http.formLogin(Customizer.withDefaults())
        .httpBasic(Customizer.withDefaults())
        .csrf(csrf -> csrf.disable())
        .build();
  }

  @Bean
  KeyResolver plan(Customers customers) {
    return request -> customers.plans.get(request.getHeader("X-API-Key"));
  }

  /** A client may have its answer before the request is settled, so tests wait for this count. */
  @Bean
  FilterRegistrationBean<Filter> inFlightFilter() {
    Filter counting =
        (request, response, chain) -> {
          inFlight.incrementAndGet();
          try {
            chain.doFilter(request, response);
          } finally {
            inFlight.decrementAndGet();
          }
        };
    var registration = new FilterRegistrationBean<>(counting);
    registration.setOrder(Ordered.HIGHEST_PRECEDENCE);
    return registration;
  }

  static class Customers implements LimitResolver {
    final Map<String, String> plans = new ConcurrentHashMap<>();
    final Map<String, Limit> limits = new ConcurrentHashMap<>();

    @Override
    public Limit resolve(String rule, String key) {
      return limits.get(key);
    }
  }

  /** Holds every check until its gate is open. */
  static class Passwords implements PasswordEncoder {
    final AtomicInteger checks = new AtomicInteger();
    volatile CompletableFuture<Void> gate = CompletableFuture.completedFuture(null);

    @Override
    public String encode(CharSequence password) {
      return password.toString();
    }

    @Override
    public boolean matches(CharSequence password, String encoded) {
      checks.incrementAndGet();
      gate.join();
      return encoded.contentEquals(password);
    }
  }

  static class Backend {
    @RateLimited("shared")
    void shared() {}

    @RateLimited(limit = 1, window = "1m")
    void scarce() {}
  }

  @RestController
  static class Endpoints {
    final BlockingQueue<CompletableFuture<ResponseEntity<String>>> pending =
        new LinkedBlockingQueue<>();
    private final Backend backend;

    Endpoints(Backend backend) {
      this.backend = backend;
    }

    BlockingQueue<CompletableFuture<ResponseEntity<String>>> pending() {
      return pending;
    }

    @GetMapping({"/filter/*", "/own/me", "/me"})
    ResponseEntity<String> byPath(@RequestParam(defaultValue = "200") String end) {
      return ending(end);
    }

    private static ResponseEntity<String> ending(String end) {
      if (end.equals("handled")) {
        throw new UnsupportedOperationException();
      }
      return ResponseEntity.status(Integer.parseInt(end)).body("done");
    }

    @ExceptionHandler(UnsupportedOperationException.class)
    String apologise() {
      return "sorry";
    }

    private CompletableFuture<ResponseEntity<String>> later() {
      var result = new CompletableFuture<ResponseEntity<String>>();
      pending.add(result);
      return result;
    }

    @GetMapping("/filter/failures/later")
    CompletableFuture<ResponseEntity<String>> laterByPath() {
      return later();
    }

    @RateLimited("failures")
    @GetMapping("/annotation/failures/later")
    CompletableFuture<ResponseEntity<String>> laterByAnnotation() {
      return later();
    }

    @RateLimited("failures")
    @GetMapping("/annotation/failures")
    ResponseEntity<String> failures(@RequestParam(defaultValue = "200") String end) {
      return ending(end);
    }

    @RateLimited("successes")
    @GetMapping("/annotation/successes")
    ResponseEntity<String> successes(@RequestParam(defaultValue = "200") String end) {
      return ending(end);
    }

    @RateLimited("roles")
    @GetMapping("/annotation/roles")
    void roles() {}

    @RateLimited("gateway")
    @GetMapping("/annotation/gateway")
    void gateway() {}

    @RateLimited("plans")
    @GetMapping("/annotation/plans")
    void plans() {}

    @RateLimited("cost")
    @GetMapping("/annotation/cost")
    void cost() {}

    @RateLimited("when")
    @GetMapping("/annotation/when")
    void when() {}

    @RateLimited("block")
    @GetMapping("/annotation/block")
    void block() {}

    @RateLimited({"trial", "real"})
    @GetMapping("/annotation/trial")
    void trial() {}

    @RateLimited("shared")
    @GetMapping("/shared/once")
    void once() {}

    @RateLimited(value = "shared", cost = "4")
    @GetMapping("/shared/dearer")
    void dearer() {}

    @RateLimited(value = "shared", key = "#tenant")
    @GetMapping("/shared/tenants/{tenant}")
    void tenant(@PathVariable String tenant) {}

    @RateLimited("shared")
    @GetMapping("/shared/nested")
    void nested() {
      backend.shared();
      backend.shared();
    }

    @RateLimited(limit = 1, window = "1m")
    @GetMapping("/shared/scarce-handler")
    void scarceHandler() {}

    @GetMapping("/shared/scarce-backend")
    void scarceBackend() {
      backend.scarce();
    }

    @RateLimited(limit = 2, window = "1m", key = "user-id")
    @GetMapping("/by-user")
    void byUser() {}

    @RateLimited(limit = 2, window = "1m", key = "#tenant")
    @GetMapping("/by-tenant")
    void byTenant(@RequestParam(required = false) String tenant) {}

    @RateLimited(value = "plans", key = "param:team")
    @GetMapping("/by-team")
    void byTeam() {}
  }

  @RestController
  @RateLimited(limit = 1, window = "1m")
  static class WholeController {
    @GetMapping("/whole/one")
    void one() {}

    @GetMapping("/whole/other")
    void other() {
      throw new IllegalStateException();
    }

    @ExceptionHandler(IllegalStateException.class)
    void conflict(HttpServletResponse response) {
      response.setStatus(409);
    }
  }
}
