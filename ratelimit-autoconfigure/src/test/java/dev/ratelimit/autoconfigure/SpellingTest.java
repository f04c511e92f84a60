package dev.ratelimit.autoconfigure;

import static dev.ratelimit.autoconfigure.Setup.properties;
import static dev.ratelimit.autoconfigure.Setup.rulesOf;
import static dev.ratelimit.autoconfigure.Setup.variables;
import static dev.ratelimit.autoconfigure.Setup.yaml;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Named.named;

import dev.ratelimit.RateLimiter;
import dev.ratelimit.internal.config.RateLimitProperties;
import dev.ratelimit.internal.http.ForwardedHeader;
import dev.ratelimit.internal.http.HeaderStyle;
import dev.ratelimit.internal.rule.FailurePolicy;
import dev.ratelimit.internal.rule.StoreType;
import dev.ratelimit.test.SettableClock;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.core.env.PropertySource;

/** However configuration is typed, it means the same. */
class SpellingTest {

  static Stream<Named<PropertySource<?>>> oneRule() {
    return Stream.of(
        named(
            "map",
            yaml(
                """
            ratelimit.rules:
              paid-api:
                limit: 1000
                window: 5m
                key: [client-id, "header:X-Tenant"]
                algorithm: token-bucket
                paths: [/api/**, /v2/**]
                exclude-paths: /api/health
                methods: [GET, POST]
                failure-policy: closed
                block-for: 1h
                tier-by: role
                tiers: { free-trial: { limit: 10 }, pro: { limit: unlimited } }
            """)),
        named(
            "list in snake case",
            yaml(
                """
            rate_limit:
              rules:
                - name: paid-api
                  limit: 1_000
                  window: 300
                  key: client_id, header:X-Tenant
                  algorithm: TOKEN_BUCKET
                  paths: /api/**, /v2/**
                  exclude_paths: [/api/health]
                  methods: get, post
                  failure_policy: CLOSED
                  block_for: 3600
                  tier_by: ROLE
                  tiers: { free-trial: { limit: "10" }, pro: { limit: Unlimited } }
            """)),
        named(
            "properties in camel case, with placeholders",
            properties(
                """
            base=/api
            rule=paid-api
            rateLimit.rules[0].name=${rule}
            rateLimit.rules[0].limit=${LIMIT:1000}\s
            rateLimit.rules[0].window=PT5M\s
            rateLimit.rules[0].key[0]=clientId
            rateLimit.rules[0].key[1]=HEADER: X-Tenant
            rateLimit.rules[0].algorithm=tokenBucket
            rateLimit.rules[0].paths=${base}/**,/v2/**
            rateLimit.rules[0].excludePaths=${base}/health
            rateLimit.rules[0].methods=Get,Post
            rateLimit.rules[0].failurePolicy=Closed
            rateLimit.rules[0].blockFor=60M
            rateLimit.rules[0].tierBy=role
            rateLimit.rules[0].tiers[free-trial].limit=10
            rateLimit.rules[0].tiers.pro.limit=unlimited
            """)),
        named(
            "variables",
            variables(
                "RATELIMIT_RULES_PAID_API_LIMIT=1000",
                "RATELIMIT_RULES_PAID_API_WINDOW=300s",
                "RATELIMIT_RULES_PAID_API_KEY=CLIENT_ID,header:X-Tenant",
                "RATELIMIT_RULES_PAID_API_ALGORITHM=token_bucket",
                "RATELIMIT_RULES_PAID_API_PATHS_0=/api/**",
                "RATELIMIT_RULES_PAID_API_PATHS_1=/v2/**",
                "RATELIMIT_RULES_PAID_API_EXCLUDE_PATHS=/api/health",
                "RATELIMIT_RULES_PAID_API_METHODS=GET,POST",
                "RATELIMIT_RULES_PAIDAPI_FAILUREPOLICY=closed",
                "RATELIMIT_RULES_PAID_API_BLOCK_FOR=1h",
                "RATELIMIT_RULES_PAID_API_TIER_BY=role",
                "RATELIMIT_RULES_PAID_API_TIERS_FREE_TRIAL_LIMIT=10",
                "RATELIMIT_RULES_PAID_API_TIERS_PRO_LIMIT=unlimited")));
  }

  @ParameterizedTest
  @MethodSource("oneRule")
  void aRuleIsTheSameInEveryForm(PropertySource<?> source) {
    assertThat(rulesOf(source))
        .singleElement()
        .hasToString(
            "{name=paid-api, limit=1000, window=5m, key=client-id,header:X-Tenant,"
                + " algorithm=token-bucket, burst=1000, paths=[/api/**, /v2/**],"
                + " exclude-paths=[/api/health], methods=[GET, POST], block-for=1h, tier-by=role,"
                + " tiers={pro=unlimited, free-trial=10}, store=memory, failure-policy=closed}");
  }

  static Stream<Named<PropertySource<?>>> settings() {
    return Stream.of(
        named(
            "yaml",
            yaml(
                """
            ratelimit:
              enabled: yes
              failure-policy: open
              client-id-header: Api-Key
              trusted-proxies: [10.0.0.0/8, "::1"]
              forwarded-header: Forwarded
              ipv6-prefix: 56
              headers: [x-ratelimit, ietf]
              memory: { max-keys: 500 }
              redis: { timeout: 1s, key-prefix: shop }
            """)),
        named(
            "properties",
            properties(
                """
            ratelimit.enabled=TRUE
            ratelimit.failurePolicy=OPEN
            ratelimit.client_id_header=Api-Key\s
            ratelimit.trustedProxies=10.0.0.0/8, ::1
            ratelimit.forwarded-header=forwarded
            ratelimit.ipv6Prefix=${PREFIX:56}
            ratelimit.headers=X-RateLimit, IETF
            ratelimit.memory.maxKeys=500
            ratelimit.redis.timeout=1000ms\s
            ratelimit.redis.key_prefix=shop\s
            """)),
        named(
            "variables",
            variables(
                "RATELIMIT_FAILURE_POLICY=open",
                "RATELIMIT_CLIENTIDHEADER=Api-Key",
                "RATELIMIT_TRUSTED_PROXIES_0=10.0.0.0/8",
                "RATELIMIT_TRUSTED_PROXIES_1=::1",
                "RATELIMIT_FORWARDED_HEADER=FORWARDED",
                "RATELIMIT_IPV6_PREFIX=56",
                "RATELIMIT_HEADERS=x_ratelimit,ietf",
                "RATELIMIT_MEMORY_MAX_KEYS=500",
                "RATELIMIT_REDIS_TIMEOUT=1s",
                "RATELIMIT_REDIS_KEY_PREFIX=shop")));
  }

  @ParameterizedTest
  @MethodSource("settings")
  void settingsAreTheSameInEveryForm(PropertySource<?> source) {
    var expected =
        new RateLimitProperties(
            true,
            StoreType.MEMORY,
            "sliding-window",
            FailurePolicy.OPEN,
            "Api-Key",
            List.of("10.0.0.0/8", "::1"),
            ForwardedHeader.FORWARDED,
            56,
            List.of(),
            Set.of(HeaderStyle.X_RATELIMIT, HeaderStyle.IETF),
            null,
            null,
            "none",
            new RateLimitProperties.Memory(500L),
            new RateLimitProperties.Redis(Duration.ofSeconds(1), "shop", true, null, null),
            new RateLimitProperties.Jdbc(Duration.ofMillis(500), "ratelimit_usage", null, true),
            Map.of());
    Setup.with(source)
        .run(
            context ->
                assertThat(context.getBean(Settings.class).properties()).isEqualTo(expected));
  }

  @Test
  void aListWithWindowsInSecondsLimits() {
    Setup.with(
            yaml(
                """
            ratelimit.rules:
              - { name: login_attempts, key: ip_address, limit: 5, window: 300, paths: /login }
              - { name: global_limit, key: global, limit: 1000000, window: 1, paths: "/**" }
            """))
        .withBean(SettableClock.class)
        .run(
            context -> {
              SettableClock clock = context.getBean(SettableClock.class);
              assertThat(Setup.admitted(context, "login_attempts", 9)).isEqualTo(5);
              clock.advance(Duration.ofSeconds(299));
              assertThat(Setup.admitted(context, "login-attempts", 9)).isZero();
              clock.advance(Duration.ofSeconds(1));
              assertThat(Setup.admitted(context, "LoginAttempts", 9)).isEqualTo(5);
              assertThat(Setup.admitted(context, "global_limit", 9)).isEqualTo(9);
            });
  }

  @Test
  void aTierKeepsThePunctuationOfItsName() {
    var source =
        yaml(
            """
        ratelimit.rules.api:
          { limit: 1, window: 1m, key: user-id, tier-by: user-id, tiers: {
              ann@example.org: { limit: 2 }, "[a.b]": { limit: 3 }, ab: { limit: 4 },
              básico: { limit: 5 }, 42: { limit: 6 } } }
        """);
    Setup.with(source)
        .run(
            context -> {
              RateLimiter limiter = context.getBean(RateLimiter.class);
              assertThat(Stream.of("bob", "ann@example.org", "a.b", "ab", "básico", "42"))
                  .map(user -> limiter.peek("api", user).limit())
                  .containsExactly(1L, 2L, 3L, 4L, 5L, 6L);
            });
  }

  @Test
  void emptySectionsAndListsAreAllowed() {
    var source =
        yaml(
            """
        ratelimit:
          redis:
          memory: {}
          exempt: []
          trusted-proxies:
          rules:
            api: { limit: 1, window: 1m, paths: /**, exclude-paths: [], methods: [] }
        """);
    assertThat(rulesOf(source).get(0))
        .containsKey("paths")
        .doesNotContainKeys("exclude-paths", "methods");
  }

  @Test
  void anEmptySectionHidesNothingBelowIt() {
    assertThat(rulesOf(yaml("ratelimit:"))).isEmpty();
    Setup.with(
            yaml("ratelimit.redis.key-prefix: shop"), yaml("ratelimit.redis:"), yaml("ratelimit:"))
        .run(
            context ->
                assertThat(context.getBean(Settings.class).redisKeyPrefix()).isEqualTo("shop"));
  }

  @Test
  void rulesTakeTheApplicationsDefaults() {
    var source =
        yaml(
            """
        ratelimit:
          algorithm: fixed_window
          failure-policy: closed
          rules.api: { limit: 1, window: 1m }
        """);
    assertThat(rulesOf(source).get(0))
        .containsEntry("algorithm", "fixed-window")
        .containsEntry("failure-policy", "closed")
        .containsEntry("key", "ip-address");
  }
}
