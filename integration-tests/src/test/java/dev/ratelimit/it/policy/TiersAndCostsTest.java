package dev.ratelimit.it.policy;

import static dev.ratelimit.it.policy.Site.apiKey;
import static dev.ratelimit.it.policy.Site.header;
import static dev.ratelimit.it.policy.Site.user;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Limit;
import dev.ratelimit.it.policy.PaidApi.Customers;
import io.micrometer.core.instrument.MeterRegistry;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.List;

class TiersAndCostsTest {

  @EachStoreAndWay
  void aUserGetsTheMostGenerousTierAmongItsRoles(Site site, String way) {
    assertThat(site.admitted(way + "/roles", user("ann"))).isEqualTo(2);
    assertThat(site.admitted(way + "/roles", user("bob"))).isEqualTo(5);
    assertThat(site.admitted(way + "/roles", user("root"))).isEqualTo(8);
    assertThat(site.admitted(way + "/roles")).isEqualTo(2);
    assertThat(header(site.get(way + "/roles", user("bob")), "X-RateLimit-Limit")).isEqualTo("5");
    assertThat(header(site.get(way + "/roles", user("root")), "X-RateLimit-Limit")).isNull();
  }

  @EachStoreAndWay
  void aTierFromAHeaderHasItsOwnBurst(Site site, String way) {
    assertThat(site.admitted(way + "/gateway", "X-Plan", "platinum")).isEqualTo(2);
    assertThat(site.admitted(way + "/gateway", "X-Plan", "PRO")).isEqualTo(3);
    site.advance(Duration.ofSeconds(1));
    assertThat(site.admitted(way + "/gateway", "X-Plan", "pro")).isEqualTo(1);
  }

  @EachStoreAndWay
  void anUpgradeAppliesAtOnceAndKeepsWhatWasUsed(Site site, String way) {
    Customers customers = site.bean(Customers.class);
    assertThat(site.admitted(way + "/plans", apiKey("k"))).isEqualTo(2);
    customers.plans.put("k", "pro");
    assertThat(site.admitted(way + "/plans", apiKey("k"))).isEqualTo(3);
    customers.limits.put("k", Limit.of(9));
    assertThat(site.admitted(way + "/plans", apiKey("k"))).isEqualTo(4);
    customers.limits.put("k", Limit.of(1));
    assertThat(header(site.get(way + "/plans", apiKey("k")), "X-RateLimit-Remaining"))
        .isEqualTo("0");
  }

  @EachStoreAndWay
  void aTierResolverThatThrowsGivesTheRulesOwnLimit(Site site, String way) {
    assertThat(site.admitted(way + "/plans")).isEqualTo(2);
  }

  @EachStoreAndWay
  void aCostComesFromTheRequest(Site site, String way) {
    assertThat(site.admitted(way + "/cost?rows=0")).isEqualTo(8);
    assertThat(site.admitted(way + "/cost?rows=6")).isZero();
    assertThat(site.admitted(way + "/cost?rows=2")).isEqualTo(2);
    assertThat(site.remaining("cost", "127.0.0.1")).isEqualTo(1);
  }

  @EachStoreAndWay
  void aCostThatThrowsOrIsNegativeIsNeverFree(Site site, String way) {
    for (String query : List.of("?rows=-3", "?rows=many", "")) {
      assertThat(site.afresh().admitted(way + "/cost" + query)).isEqualTo(5);
    }
  }

  @EachStoreAndWay
  void onlyAConditionThatIsFalseLetsARequestOff(Site site, String way) {
    assertThat(site.admitted(way + "/when?kind=cheap")).isEqualTo(8);
    assertThat(site.admitted(way + "/when?kind=dear")).isEqualTo(2);
    assertThat(site.afresh().admitted(way + "/when")).isEqualTo(2);
  }

  @EachStoreAndWay
  void anExemptAddressIsNotLimited(Site site, String way) {
    assertThat(site.admitted(way + "/block", "X-Forwarded-For", "192.0.2.9")).isEqualTo(8);
    assertThat(site.admitted(way + "/block", "X-Forwarded-For", "203.0.113.9")).isEqualTo(2);
  }

  @EachStoreAndWay
  void aShadowRuleCountsAndChangesNoAnswer(Site site, String way) {
    var wouldRefuse =
        site.bean(MeterRegistry.class)
            .get("ratelimit.decisions")
            .tags("rule", "trial", "outcome", "shadow-denied")
            .counter();
    double before = wouldRefuse.count();
    assertThat(header(site.get(way + "/trial"), "X-RateLimit-Remaining")).isEqualTo("4");
    assertThat(site.admitted(way + "/trial")).isEqualTo(4);
    HttpResponse<String> refused = site.get(way + "/trial");
    assertThat(header(refused, "Retry-After")).isEqualTo("60");
    assertThat(refused.body()).contains("real").doesNotContain("trial");
    assertThat(wouldRefuse.count() - before).isEqualTo(4);
  }
}
