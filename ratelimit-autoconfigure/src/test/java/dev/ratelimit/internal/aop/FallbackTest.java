package dev.ratelimit.internal.aop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ratelimit.RateLimitExceededException;
import dev.ratelimit.RateLimitException;
import dev.ratelimit.RateLimited;
import dev.ratelimit.RateLimiterUnavailableException;
import dev.ratelimit.internal.engine.LimitedContext;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.springframework.aop.Advisor;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.Role;
import org.springframework.security.access.AccessDeniedException;
import org.springframework.security.access.prepost.PreAuthorize;
import org.springframework.security.authentication.TestingAuthenticationToken;
import org.springframework.security.authorization.method.AuthorizationManagerBeforeMethodInterceptor;
import org.springframework.security.core.context.SecurityContextHolder;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import org.springframework.util.Assert;
import reactor.core.publisher.Mono;

@SuppressWarnings({"UnusedMethod", "UnusedVariable"})
class FallbackTest {

  private static final String RULES =
      """
      one limit=1 window=1m key=global
      five limit=5 window=1m key=global
      none limit=0 window=1m key=global
      """;

  static class Prices {

    @RateLimited(value = "one", fallbackMethod = "cached")
    String quote(String item, Runnable work) {
      work.run();
      return "fresh " + item;
    }

    private String cached(String item, Runnable work, RateLimitException refusal) {
      return "cached " + item + " for " + refusal.decision().retryAfter();
    }

    private String cached() {
      return "takes less";
    }

    @RateLimited(value = "none", fallbackMethod = "cachedLater")
    CompletionStage<String> later() {
      return CompletableFuture.completedFuture("fresh");
    }

    CompletableFuture<String> cachedLater(Throwable refusal) {
      return CompletableFuture.completedFuture("cached");
    }

    @RateLimited(value = "one", fallbackMethod = "cachedMono")
    Mono<String> mono(Mono<String> result) {
      return result;
    }

    Mono<String> cachedMono() {
      return Mono.just("cached");
    }

    @RateLimited(value = "five", fallbackMethod = "cached")
    @RateLimited("none")
    String refusedByAnother() {
      return "fresh";
    }

    @RateLimited(value = "none", fallbackMethod = "inAnOutage")
    void forOutagesOnly() {}

    void inAnOutage(RateLimiterUnavailableException refusal) {}

    @PreAuthorize("hasRole('BUYER')")
    @RateLimited(value = "none", fallbackMethod = "cached")
    String confidential() {
      return "fresh";
    }
  }

  @RateLimited(value = "none", fallbackMethod = "nothing")
  static class Whole {

    int count(String what) {
      return 1;
    }

    int nothing() {
      return 0;
    }
  }

  interface Client {

    @RateLimited(value = "none", fallbackMethod = "offline")
    String fetch();

    default String offline() {
      return "offline";
    }
  }

  @Configuration(proxyBeanMethods = false)
  @EnableTransactionManagement // for its proxies
  @Import({Prices.class, Whole.class})
  static class Beans {

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static Advisor methodSecurity() {
      return AuthorizationManagerBeforeMethodInterceptor.preAuthorize();
    }

    @Bean
    Client client() {
      return () -> "online";
    }
  }

  private static LimitedContext app;
  private static Prices prices;

  @BeforeAll
  static void start() {
    app = new LimitedContext("memory", RULES, Beans.class);
    prices = app.bean(Prices.class);
  }

  @AfterEach
  void startAfresh() {
    app.startAfresh();
    SecurityContextHolder.clearContext();
  }

  @AfterAll
  static void stop() {
    app.close();
  }

  @Test
  void aFallbackGetsTheArgumentsAndTheRefusal() {
    assertThat(prices.quote("tea", () -> {})).isEqualTo("fresh tea");
    assertThat(prices.quote("tea", () -> {})).isEqualTo("cached tea for PT1M");
  }

  @Test
  void itServesFuturesPublishersClassesAndInterfaces() {
    assertThat(prices.later()).isCompletedWithValue("cached");
    assertThat(prices.mono(Mono.just("fresh")).repeat(1).collectList().block())
        .containsExactly("fresh", "cached");
    assertThat(app.bean(Whole.class).count("sheep")).isZero();
    assertThat(app.bean(Client.class).fetch()).isEqualTo("offline");
  }

  @Test
  void itNeverTakesWhatTheMethodThrows() {
    assertThatThrownBy(() -> prices.quote("tea", () -> Assert.isTrue(false, "sold out")))
        .hasMessage("sold out");
    app.startAfresh();
    assertThatThrownBy(() -> prices.quote("tea", prices::refusedByAnother))
        .hasMessage("Rate limit exceeded: none");
    app.startAfresh();
    assertThatThrownBy(prices.mono(Mono.fromSupplier(prices::refusedByAnother))::block)
        .hasMessage("Rate limit exceeded: none");
  }

  @Test
  void itTakesOnlyItsOwnAnnotationsRefusalsOfItsType() {
    assertThatThrownBy(prices::refusedByAnother).isInstanceOf(RateLimitExceededException.class);
    assertThatThrownBy(prices::forOutagesOnly).isInstanceOf(RateLimitExceededException.class);
  }

  @Test
  void methodSecurityGuardsItToo() {
    signInAs("ROLE_VISITOR");
    assertThatThrownBy(prices::confidential).isInstanceOf(AccessDeniedException.class);

    signInAs("ROLE_BUYER");
    assertThat(prices.confidential()).isEqualTo("takes less");
  }

  private static void signInAs(String role) {
    SecurityContextHolder.getContext()
        .setAuthentication(new TestingAuthenticationToken("ann", "", role));
  }
}
