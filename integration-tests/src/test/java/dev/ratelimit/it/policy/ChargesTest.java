package dev.ratelimit.it.policy;

import static dev.ratelimit.it.policy.Site.apiKey;
import static dev.ratelimit.it.policy.Site.header;
import static dev.ratelimit.it.policy.Site.user;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.RateLimiter;
import java.net.http.HttpResponse;
import java.util.List;

/** Who pays what when the filter, annotations and the API meet. */
class ChargesTest {

  private static final String ADDRESS = "127.0.0.1";

  @EachStore
  void aPathRuleAndTheHandlersAnnotationShareOneCharge(Site site) {
    assertThat(header(site.get("/shared/once"), "X-RateLimit-Remaining")).isEqualTo("9");
    assertThat(header(site.get("/shared/dearer"), "X-RateLimit-Remaining")).isEqualTo("5");
    assertThat(site.admitted("/shared/dearer")).isEqualTo(1);
    assertThat(site.remaining("shared", ADDRESS)).isEqualTo(1);
  }

  @EachStore
  void anotherKeyIsAnotherCharge(Site site) {
    site.get("/shared/tenants/acme");
    assertThat(site.remaining("shared", ADDRESS)).isEqualTo(9);
    assertThat(site.remaining("shared", "acme")).isEqualTo(9);
  }

  @EachStore
  void everyOtherAnnotatedCallIsCharged(Site site) {
    HttpResponse<String> response = site.get("/shared/nested");
    assertThat(response.headers().allValues("X-RateLimit-Remaining")).containsExactly("7");
    assertThat(site.remaining("shared", ADDRESS)).isEqualTo(7);
  }

  @EachStore
  void aRefusalRefundsOnlyUntilTheHandlerStarts(Site site) {
    assertThat(site.admitted("/shared/scarce-handler")).isEqualTo(1);
    assertThat(site.remaining("shared", ADDRESS)).isEqualTo(9);
    assertThat(site.admitted("/shared/scarce-backend")).isEqualTo(1);
    assertThat(site.remaining("shared", ADDRESS)).isEqualTo(1);
  }

  @EachStore
  void rulesInDifferentStoresAreChargedAllOrNothing(Site site) {
    assertThat(site.admitted("/filter/mixed", apiKey("a"))).isEqualTo(2);
    assertThat(site.remaining("everyone", null)).isEqualTo(1);
    assertThat(site.admitted("/filter/mixed", apiKey("b"))).isEqualTo(1);
    assertThat(site.remaining("nearby", "b")).isEqualTo(1);
  }

  @EachStore
  void anAnnotationsKeyFallsBackToTheAddress(Site site) {
    assertThat(site.admitted("/by-user", user("ann"))).isEqualTo(2);
    assertThat(site.admitted("/by-user", user("bob"))).isEqualTo(2);
    assertThat(site.admitted("/by-user")).isEqualTo(2);
    assertThat(site.admitted("/by-tenant?tenant=" + ADDRESS)).isEqualTo(2);
    assertThat(site.admitted("/by-tenant")).isEqualTo(2);
    assertThat(site.admitted("/by-tenant", "X-Forwarded-For", "203.0.113.5")).isEqualTo(2);
  }

  @EachStore
  void anAnnotationsOwnSourceCannotSpendTheRulesKeys(Site site) {
    assertThat(site.admitted("/by-team?team=k")).isEqualTo(2);
    assertThat(site.admitted("/filter/plans", apiKey("k"))).isEqualTo(2);
  }

  @EachStore
  void aControllersAnnotationCoversItsHandlersAlone(Site site) {
    assertThat(site.app().statuses(2, "/whole/one")).containsExactly(200, 429);
    for (String address : List.of("203.0.113.1", "203.0.113.2")) {
      assertThat(site.app().statuses(2, "/whole/other", "X-Forwarded-For", address))
          .containsExactly(409, 429);
    }
  }

  @EachStore
  void aKeyGivenToTheApiSharesTheQuotaOfRequests(Site site) {
    RateLimiter limiter = site.limiter();
    limiter.tryAcquire("plans", "k");
    limiter.tryAcquire("plans", "user:ann");
    limiter.tryAcquire("plans", "ip:2001:db8::1");
    limiter.tryAcquire("roles", "ann");
    limiter.tryAcquire("pair", "acme," + ADDRESS);
    assertThat(site.admitted("/filter/plans", apiKey("user:ann"))).isEqualTo(2);
    assertThat(site.admitted("/filter/plans", apiKey("k"))).isEqualTo(1);
    assertThat(site.admitted("/filter/plans", user("ann"))).isEqualTo(1);
    assertThat(site.admitted("/filter/plans", "X-Forwarded-For", "2001:db8::2")).isEqualTo(1);
    assertThat(site.admitted("/filter/roles", user("ann"))).isEqualTo(1);
    assertThat(site.admitted("/filter/pair?tenant=acme")).isEqualTo(1);
  }
}
