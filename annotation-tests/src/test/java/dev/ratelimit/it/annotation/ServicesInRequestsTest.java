package dev.ratelimit.it.annotation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ratelimit.RateLimited;
import dev.ratelimit.testsupport.Poll;
import dev.ratelimit.testsupport.SharedRedis;
import jakarta.servlet.http.HttpServletResponse;
import java.net.http.HttpResponse;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.samples.shop.Catalog;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.EnableAsync;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** Annotated services that a servlet's handler calls. */
class ServicesInRequestsTest {

  private static final CompletableFuture<Void> EXPORT = new CompletableFuture<>();

  private static App app;

  static class Service {

    @RateLimited("partner")
    String callPartner() {
      return "partner";
    }

    @RateLimited("near")
    Mono<String> reactive() {
      return Mono.just("reactive");
    }

    @RateLimited("near")
    CompletableFuture<String> future() {
      return CompletableFuture.completedFuture(Thread.currentThread().getName());
    }

    @RateLimited(value = "tenants", key = "#tenant")
    String work(String tenant) {
      return tenant;
    }

    @RateLimited(value = "near", key = "#address")
    String probe(String address) {
      return address;
    }
  }

  @RestController
  @EnableAsync
  static class Pages {

    private final Service service;

    Pages(Service service) {
      this.service = service;
    }

    @GetMapping({"/partner", "/api/partner"})
    String partner() {
      return service.callPartner();
    }

    @GetMapping("/own")
    @RateLimited("partner")
    String own() {
      return "own";
    }

    @GetMapping("/export")
    @Async
    @RateLimited("exports")
    void export(HttpServletResponse answeredAtOnce) {
      EXPORT.join();
    }

    @GetMapping("/reactive")
    Mono<String> reactive() {
      return service.reactive().subscribeOn(Schedulers.parallel());
    }

    @GetMapping("/future")
    CompletableFuture<Boolean> future() {
      return service.future().thenApply(Thread.currentThread().getName()::equals);
    }

    @GetMapping("/work")
    String work(@RequestParam String tenant) {
      return service.work(tenant);
    }
  }

  private static final String[] EXEMPT = {"X-Forwarded-For", "192.0.2.1"};

  @BeforeAll
  static void start() {
    app =
        new App(
            Set.of(App.Library.MVC),
            App.onRedis(SharedRedis.host(), SharedRedis.port())
                + """
                ratelimit.exempt=192.0.2.0/24
                ratelimit.trusted-proxies=127.0.0.1
                api limit=100 window=1h paths=/api/**
                partner limit=2 window=1h key=global
                exports limit=1 algorithm=concurrency
                near limit=2 window=1h
                tenants limit=1 window=1h key=header:X-Tenant tier-by=header:X-Tenant tiers.big.limit=3
                """,
            Service.class,
            Pages.class,
            Catalog.class);
  }

  @BeforeEach
  void startAfresh() {
    app.limiter().resetAll();
  }

  @AfterAll
  static void stop() {
    app.close();
  }

  @Test
  void anExemptClientDoesNotLiftAPartnersLimit() {
    assertThat(app.statuses(3, "/own", EXEMPT)).containsOnly(200);
    assertThat(app.statuses(3, "/partner", EXEMPT)).containsExactly(200, 200, 429);
  }

  @Test
  void clientsDoNotSeeAPartnersQuota() {
    assertThat(app.get("/api/partner").headers().allValues("X-RateLimit-Limit"))
        .containsExactly("100");
    assertThat(app.get("/partner").headers().allValues("X-RateLimit-Limit")).isEmpty();

    HttpResponse<String> refused = app.get("/partner");
    assertThat(refused.statusCode()).isEqualTo(429);
    assertThat(refused.headers().firstValue("Retry-After")).isPresent();
    assertThat(refused.headers().allValues("X-RateLimit-Limit")).isEmpty();
  }

  @Test
  void aKeyExpressionIsAnsweredAsTheApiWouldBe() {
    assertThat(app.statuses(2, "/work?tenant=small", "X-Tenant", "big")).containsExactly(200, 429);
    assertThat(app.statuses(4, "/work?tenant=big", "X-Tenant", "small"))
        .containsExactly(200, 200, 200, 429);
    for (int i = 0; i < 3; i++) {
      assertThat(app.bean(Service.class).probe("192.0.2.9")).isEqualTo("192.0.2.9");
    }
  }

  @Test
  void aPublisherKeepsItsRequestsKeyOnAnotherThread() {
    assertThat(app.statuses(3, "/reactive")).containsExactly(200, 200, 429);
    assertThat(app.left("near", "127.0.0.1")).isZero();
  }

  @Test
  void aFuturesMethodRunsOnItsRequestsThread() {
    assertThat(app.get("/future").body()).isEqualTo("true");
    assertThat(app.statuses(2, "/future")).containsExactly(200, 429);
  }

  @Test
  void anAsyncHandlerHoldsItsPermitPastItsRequest() {
    assertThat(app.statuses(3, "/export")).containsExactly(200, 429, 429);

    EXPORT.complete(null);
    Poll.until("the permit is back", () -> app.left("exports", "127.0.0.1") == 1);
  }

  @Test
  void anApplicationInSpringsNameSpaceIsLimitedAndChecked() {
    assertThat(app.statuses(2, "/catalog")).containsExactly(200, 429);
    assertThatThrownBy(() -> new App(Set.of(), "", Catalog.Misspelt.class).close())
        .hasMessageContaining("no such rule");
  }
}
