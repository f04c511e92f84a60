package dev.ratelimit.internal.rule;

import dev.ratelimit.internal.store.lease.LeaseSize;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * The table of a rule's properties: their names, types, defaults and accepted forms. Reading,
 * binding, error messages and the rule's summary all follow from it. Null means not set.
 */
public record RuleDefinition(
    @Accepts("letters, digits, '-', '_' and '.', different for each rule") @Nullable String name,
    @Accepts("a whole number from 0 to 1000000000; for a calendar window, to 10^15")
        @Nullable Long limit,
    @Accepts("1ms" + TIME + "; or day, week, month or year") @Nullable String window,
    @Accepts("with a calendar window, a zone such as Europe/Berlin") @Nullable String timeZone,
    @Accepts("a built-in algorithm or the name of an Algorithm bean") @Nullable String algorithm,
    @Accepts(PERMITS + ", with token-bucket or leaky-bucket") @Nullable Long burst,
    @Accepts("0" + TIME) @Nullable String maxWait,
    @Accepts(KeySources.FORMS) @DefaultValue List<String> key,
    @Accepts("true or false") @Nullable Boolean ignoreCase,
    @Accepts(PATTERNS) @DefaultValue List<String> paths,
    @Accepts(PATTERNS + ", beside paths") @DefaultValue List<String> excludePaths,
    @Accepts("HTTP methods such as GET or POST, beside paths") @DefaultValue List<String> methods,
    @Accepts("host, host:port or *.domain, with no scheme or path") @DefaultValue
        List<String> hosts,
    @Accepts("memory, redis or jdbc") @Nullable StoreType store,
    @Accepts("open, closed or local") @Nullable FailurePolicy failurePolicy,
    @Accepts("a whole number from 0 to 1000000000, or a SpEL expression" + QUOTED)
        @Nullable String cost,
    @Accepts("a SpEL expression over #request and #response" + QUOTED) @Nullable String actualCost,
    @Accepts("a SpEL condition over #request" + QUOTED) @Nullable String when,
    @Accepts("all, failures, successes or failed-logins; only all with leaky-bucket or concurrency")
        @DefaultValue("all")
        Count count,
    @Accepts("1ms" + TIME) @Nullable String blockFor,
    @Accepts("enforce or shadow") @DefaultValue("enforce") Mode mode,
    @Accepts("beside tiers, role or one of " + KeySources.FORMS) @Nullable String tierBy,
    @Accepts(TIERS) @DefaultValue Map<String, Tier> tiers,
    @Accepts(LeaseSize.FORMS + "; only none with leaky-bucket, concurrency or block-for")
        @Nullable String lease) {

  static final String PERMITS = "a whole number from 1 to 1000000000";
  static final String TIME =
      " to 366d, as one whole number with ms, s, m, h or d; a bare number is seconds";
  static final String PATTERNS = "path patterns that start with a slash, such as /api/**";
  static final String QUOTED = " (in YAML, quoted)";
  static final String TIERS =
      "tiers.NAME.limit, a whole number from 0 to 1000000000 or unlimited; and with a bucket"
          + " tiers.NAME.burst, "
          + PERMITS;

  /** One tier of a rule. Its limit may be "unlimited". */
  public record Tier(@Nullable String limit, @Nullable Long burst) {}
}
