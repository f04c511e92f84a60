package dev.ratelimit.internal.rule;

import dev.ratelimit.internal.store.lease.LeaseSize;

/** Rejects a rule whose properties cannot work together, or on its algorithm and store. */
final class RuleConflicts {

  private RuleConflicts() {}

  static void reject(Rule rule, RuleDefinition written) {
    RuleText text = rule.text();
    boolean countsAll = rule.count() == Count.ALL;
    boolean leased =
        written.lease() != null && !LeaseSize.NONE.equals(LeaseSize.parse(written.lease()));
    if (rule.scope().isOutbound()) {
      rejectWhatOnlyCallersHave(rule);
    }
    if (rule.algorithm().paces()) {
      text.require(
          countsAll,
          "count",
          "a paced request has used its slot by the time that its outcome is known");
      text.require(!leased, "lease", "a pace is kept across instances, so it cannot be leased");
    }
    if (rule.algorithm().holdsInFlight()) {
      String always = "a permit in flight is always given back";
      text.require(countsAll, "count", always);
      text.require(rule.actualCost() == null, "actual-cost", always);
      text.require(rule.blockFor() == null, "block-for", always);
      text.require(!leased, "lease", "permits in flight cannot be leased");
      text.require(
          rule.store().renews(),
          "algorithm",
          "the store " + rule.placement().name() + " cannot renew permits");
    }
    text.require(
        !leased || rule.blockFor() == null,
        "lease",
        "block-for has to ask the store on every request");
    if (rule.actualCost() != null) {
      text.require(
          rule.takesDebt(),
          "actual-cost",
          "the algorithm %s on the store %s cannot take debt"
              .formatted(rule.algorithmName(), rule.placement().name()));
      text.require(
          rule.cost().fixed() > 0, "cost", "an estimate of 0 is admitted whatever the key owes");
    }
  }

  private static void rejectWhatOnlyCallersHave(Rule rule) {
    String sources = "a call to another host has only header:, param:, path: and expressions";
    SingleSource tierBy = rule.quotas().tierSource();
    rule.text()
        .require(rule.key().parts().stream().allMatch(RuleConflicts::isInCalls), "key", sources);
    rule.text()
        .require(
            tierBy == null ? rule.quotas().tierBy() == null : isInCalls(tierBy),
            "tier-by",
            sources);
    rule.text()
        .require(
            rule.count() != Count.FAILED_LOGINS, "count", "a call to another host is no login");
  }

  private static boolean isInCalls(SingleSource source) {
    return switch (source.kind()) {
      case GLOBAL, HEADER, PARAM, PATH, EXPRESSION -> true;
      case IP_ADDRESS, USER_ID, CLIENT_ID, COOKIE, BEAN -> false;
    };
  }
}
