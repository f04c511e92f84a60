package dev.ratelimit.internal.http;

import dev.ratelimit.Decision;
import dev.ratelimit.RuleDecision;
import dev.ratelimit.algorithm.CalendarWindow;
import dev.ratelimit.internal.rule.Rule;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;

/** The values of the quota headers. */
public final class QuotaHeaders {

  private static final String LIMIT = "X-RateLimit-Limit";
  private static final String REMAINING = "X-RateLimit-Remaining";
  private static final String RESET = "X-RateLimit-Reset";
  private static final String IETF_STATE = "RateLimit";
  private static final String IETF_POLICY = "RateLimit-Policy";

  private final boolean classic;
  private final boolean ietf;
  private final List<String> names = new ArrayList<>();
  private final String exposed;

  public QuotaHeaders(Set<HeaderStyle> styles) {
    classic = styles.contains(HeaderStyle.X_RATELIMIT);
    ietf = styles.contains(HeaderStyle.IETF);
    names.addAll(classic ? List.of(LIMIT, REMAINING, RESET) : List.of());
    names.addAll(ietf ? List.of(IETF_STATE, IETF_POLICY) : List.of());
    exposed =
        Stream.concat(Stream.of(HttpHeaders.RETRY_AFTER), names.stream())
            .collect(Collectors.joining(", "));
  }

  /** What each header that is sent means, by name. */
  public Map<String, String> meanings() {
    Map<String, String> meanings = new LinkedHashMap<>();
    meanings.put(LIMIT, "The permits in one window");
    meanings.put(REMAINING, "The permits left");
    meanings.put(RESET, "When the whole quota is back, in seconds since the epoch");
    meanings.put(IETF_STATE, "What is left of each quota, and for how long");
    meanings.put(IETF_POLICY, "Each quota's limit and window");
    meanings.keySet().retainAll(names);
    return meanings;
  }

  public boolean isQuotaHeader(String name) {
    return names.stream().anyMatch(name::equalsIgnoreCase);
  }

  /** Adds a decision; of two by one rule, the one with less left stays. */
  static void keepTighter(List<RuleDecision> decisions, RuleDecision added) {
    for (int i = 0; i < decisions.size(); i++) {
      if (decisions.get(i).rule().equals(added.rule())) {
        decisions.set(i, isTighter(added, decisions.get(i)) ? added : decisions.get(i));
        return;
      }
    }
    decisions.add(added);
  }

  /** Of refusals the longest wait, and of admissions the least left. */
  private static boolean isTighter(RuleDecision one, RuleDecision other) {
    Decision a = one.decision();
    Decision b = other.decision();
    if (!a.allowed()) {
      return a.waitMillis() > b.waitMillis();
    }
    return a.remaining() < b.remaining()
        || (a.remaining() == b.remaining() && a.resetMillis() > b.resetMillis());
  }

  /** Writes the given decisions, of different rules, and either all admissions or all refusals. */
  void write(
      List<RuleDecision> all,
      Function<String, @Nullable Rule> rules,
      BiConsumer<String, String> response) {
    if (classic) {
      RuleDecision tightest = all.get(0);
      for (int i = 1; i < all.size(); i++) {
        tightest = isTighter(all.get(i), tightest) ? all.get(i) : tightest;
      }
      Decision shown = tightest.decision();
      response.accept(LIMIT, Long.toString(shown.limit()));
      response.accept(REMAINING, Long.toString(shown.remaining()));
      response.accept(RESET, Long.toString(resetSecond(shown)));
    }
    if (ietf) {
      response.accept(IETF_POLICY, list(all, each -> policy(each, rules.apply(each.rule()))));
      response.accept(IETF_STATE, list(all, each -> state(each, rules.apply(each.rule()))));
    }
  }

  private static String list(List<RuleDecision> all, Function<RuleDecision, String> parameters) {
    var members = new StringJoiner(", ");
    all.forEach(each -> members.add("\"" + each.rule() + "\"" + parameters.apply(each)));
    return members.toString();
  }

  /** The draft cannot state a window that is not whole seconds. */
  private static String policy(RuleDecision each, @Nullable Rule rule) {
    if (rule != null && rule.algorithm().holdsInFlight()) {
      return ";q=" + each.decision().limit() + ";qu=\"concurrent-requests\"";
    }
    long window = each.windowMillis();
    return ";q=" + each.decision().limit() + (window % 1000 == 0 ? ";w=" + window / 1000 : "");
  }

  /**
   * One rule's member of the IETF header: {@code a} permits are available in the next {@code w}
   * seconds. A client may take a/w as its rate, so w is never less than the time in which the rule
   * allows that many. On a refusal, w is no more than Retry-After.
   */
  private static String state(RuleDecision each, @Nullable Rule rule) {
    Decision decision = each.decision();
    if (rule != null && rule.algorithm().holdsInFlight() && decision.allowed()) {
      return ";a=" + decision.remaining();
    }
    // A calendar quota comes back whole when its period ends, however long the period was.
    double atFullRate =
        rule != null && rule.algorithm() instanceof CalendarWindow
            ? 0
            : (double) decision.remaining() / decision.limit() * each.windowMillis();
    long millis =
        decision.allowed()
            ? Math.max(decision.resetMillis(), (long) atFullRate)
            : decision.waitMillis();
    return ";a=" + decision.remaining() + ";w=" + seconds(millis);
  }

  private static long seconds(long millis) {
    return (millis + 999) / 1000;
  }

  /** When the whole quota is back, in seconds since the epoch. */
  static long resetSecond(Decision decision) {
    return seconds(decision.decidedAt() + decision.resetMillis());
  }

  /**
   * What to add to these values of Access-Control-Expose-Headers, so that a browser's scripts can
   * read the quota headers. Null if it is there already.
   */
  public @Nullable String missingFrom(Collection<String> exposedHeaders) {
    return exposedHeaders.stream().anyMatch(value -> value.endsWith(exposed)) ? null : exposed;
  }
}
