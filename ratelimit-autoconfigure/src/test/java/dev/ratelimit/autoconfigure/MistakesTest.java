package dev.ratelimit.autoconfigure;

import static dev.ratelimit.autoconfigure.Setup.failureOf;
import static dev.ratelimit.autoconfigure.Setup.properties;
import static dev.ratelimit.autoconfigure.Setup.yaml;
import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Every mistake stops start-up with the property, its value and the accepted forms. */
class MistakesTest {

  private static final String VALID = "ratelimit.rules.api: { limit: 5, window: 1m, paths: /** }";

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
      enabled              | flase                | true or false
      jdbc.timeout         | 2m                   | 10ms to 1m
      jdbc.table           | a;drop               | letters, digits
      store                | reddis               | memory, redis or jdbc
      store                | ``                   | memory, redis or jdbc
      store                | redis                | spring-boot-starter-data-redis
      algorithm            | gcra                 | sliding-window-counter
      failure-policy       | allow                | open, closed or local
      client-id-header     | X API Key            | the name of a header
      trusted-proxies      | proxy.internal       | CIDR ranges
      forwarded-header     | X Real IP            | a header that holds one address
      quota-path           | /quotas/**           | a path with no pattern
      ipv6-prefix          | 129                  | 1 to 128
      exempt               | 10.0.0.0/33          | CIDR ranges
      headers              | none, ietf           | x-ratelimit and ietf; or none
      headers              | ietf, draft          | x-ratelimit and ietf; or none
      headers              | ietf,                | x-ratelimit and ietf; or none
      max-waiting          | -1                   | 0 or more
      memory.max-keys      | 0                    | 1 or more
      redis.timeout        | 2                    | with its unit
      redis.timeout        | ${UNSET}             | with its unit
      redis.partitions     | 0                    | from 1 to 16384
      redis.key-prefix     | a{b}                 | without spaces
      redis.local-refusals | maybe                | true or false
      stroe                | redis                | store
      store[0]             | redis                | store
      failure.policy       | closed               | failure-policy
      rules                | api                  | ratelimit.rules.NAME.
      rules.api.limt       | 5                    | limit
      rules.api.name       | other                | one name for each rule
      rules.api.limit      | -1                   | 0 to 1000000000
      rules.api.limit      | 1000000001           | 0 to 1000000000
      rules.api.limit      | 1,000                | 0 to 1000000000
      rules.api.limit      | 10/min               | 0 to 1000000000
      rules.api.limit      | ``                   | 0 to 1000000000
      rules.api.window     | 0                    | 1ms to 366d
      rules.api.window     | 367d                 | 1ms to 366d
      rules.api.window     | 1 minute             | a bare number is seconds
      rules.api.window     | 1500us               | 1ms to 366d
      rules.api.algorithm  | sliding              | token-bucket
      rules.api.burst      | 10                   | with token-bucket or leaky-bucket
      rules.api.max-wait   | soon                 | 0 to 366d
          rules.api.window     | 1M                   | or day, week, month or year
          rules.api.hosts      | https://a.example    | host, host:port or *.domain
          rules.api.actual-cost | #respons.status     | #request, #response
          rules.api.key        | #reqest.method       | #request
          rules.api.ignore-case | sometimes           | true or false
      rules.api.key        | ip                   | ip-address, user-id, client-id, global
      rules.api.key        | header:              | header:NAME
      rules.api.key        | param:q # the query  | param:NAME
      rules.api.key        | bean:tenant          | bean:NAME
      rules.api.key.header | X-Tenant             | header:NAME
      rules.api.paths      | api/**               | start with a slash
      rules.api.paths      | /a /b                | start with a slash
      rules.api.paths      | /a;/b                | start with a slash
      rules.api.paths      | /login # the form    | start with a slash
      rules.api.paths      | /search?q=*          | start with a slash
      rules.api.paths      | /orders/{id          | /orders/{id}
      rules.api.paths      | /${UNSET}/**         | ${NAME:DEFAULT}
      rules.api.exclude-paths | health            | start with a slash
      rules.api.methods    | GET, PSOT            | GET or POST
      rules.api.store      | disk                 | memory, redis or jdbc
      rules.api.store      | redis                | spring-boot-starter-data-redis
      rules.api.failure-policy | fail             | open, closed or local
      rules.api.cost       | -1                   | 0 to 1000000000
      rules.api.cost       | 9999999999           | 0 to 1000000000
      rules.api.cost       | #reqest.contentLength | #request
      rules.api.cost       | "#request.contentLength" | in YAML, quoted
      rules.api.when       | #request.methd == 'GET' | #request
      rules.api.when       | #request.method ==   | #request
      rules.api.when       | "#request.secure"    | in YAML, quoted
      rules.api.when       | @nobody.knows()      | #request
      rules.api.count      | errors               | all, failures, successes or failed-logins
      rules.api.block-for  | forever              | 1ms to 366d
      rules.api.mode       | dry-run              | enforce or shadow
      rules.api.tier-by    | role                 | beside tiers
      rules.api.tiers.pro  | 100                  | tiers.NAME.limit
      rules.api.lease      | 0                    | 1 to 1000000000
      rules.api.lease      | on                   | auto, none
      lease                | always               | auto, none
      """)
  void aBadValue(String property, String value, String accepted) {
    String report = failureOf(yaml(VALID), properties("ratelimit." + property + "=" + value));
    assertThat(report).startsWith("ratelimit." + property + " = '" + value + "': ");
    assertThat(report.substring(report.indexOf("Accepted: "))).contains(accepted);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
      window: 1m                                              | limit: missing
      limit: 5                                                | window: missing
      limit: 1.000, window: 1m                                | limit = '1.0': cannot be read
      $, methods: [GET, POST]                                 | methods = 'GET,POST': has no effect without paths
      $, exclude-paths: /a                                    | exclude-paths = '/a': has no effect without paths
      $, paths: /a, methods: GET, POST                        | POST = '': there is no such property
      $, paths: /a, excludePaths: /b, exclude-paths: /c       | exclude-paths = '/c': the same source also sets it to '/b'
      $, paths: /a, key: "path:id"                            | paths = '/a': has no {id}
      $, tiers.pro.limit: 9                                   | tier-by: missing
      $, tiers.pro.limit: 9, tier-by: plan                    | tier-by = 'plan': not a key source
      $, tiers.pro.limit: 9, tier-by: global                  | tier-by = 'global': global names no tier
      $, tiers.pro.limit: lots, tier-by: role                 | tiers[pro].limit = 'lots': cannot be read
      $, tiers.pro: { limit: 9, burst: x }, tier-by: role     | tiers[pro].burst = 'x': cannot be read
      $, tiers.pro: { limit: unlimited, burst: 9 }, tier-by: role | tiers[pro].burst = '9': an unlimited tier
      $, algorithm: token-bucket, burst: 0                    | burst = '0': the burst is out of range
      $, algorithm: leaky-bucket, count: failures             | count = 'failures': a paced request
      $, algorithm: leaky-bucket, lease: 5                    | lease = '5': a pace
      $, block-for: 1m, lease: 5                              | lease = '5': block-for
      """)
  void propertiesThatDoNotFitTogether(String rule, String report) {
    var file = yaml("ratelimit.rules.api: { " + rule.replace("$", "limit: 5, window: 1m") + " }");
    assertThat(failureOf(file)).startsWith("ratelimit.rules.api." + report).contains("Accepted: ");
  }

  @ParameterizedTest
  @CsvSource({
    "store, off, false",
    "headers, no, false",
    "redis.timeout, 0.25, 0.25",
    "ipv6-prefix, 56.5, 56.5",
    "rules.api.mode, off, false"
  })
  void aValueThatYamlTakesForABooleanOrAFraction(String property, String value, String read) {
    assertThat(failureOf(yaml(VALID), yaml("ratelimit." + property + ": " + value)))
        .startsWith("ratelimit." + property + " = '" + read + "': ");
  }

  @Test
  void aSectionTakesNoValue() {
    assertThat(failureOf(yaml(VALID), yaml("ratelimit: false")))
        .contains("ratelimit = 'false'", "ratelimit.enabled");
    assertThat(failureOf(yaml("ratelimit.redis: true")))
        .contains("ratelimit.redis = 'true'", "redis.timeout");
  }

  @Test
  void anUnquotedExpressionIsAYamlComment() {
    assertThat(failureOf(yaml(VALID), yaml("ratelimit.rules.api.when: #request.secure")))
        .contains("ratelimit.rules.api.when", "an unquoted # starts a comment");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
      [{ $ }]                                  | ratelimit.rules[0].name: missing
      [{ name: a, $ }, { name: a, $ }]         | two rules have this name
      { log-in: { $ }, log_in: { $ } }         | two rules have this name
      { my rule: { $ } }                       | 'my rule': not a possible name
      """)
  void aBadName(String rules, String report) {
    var file = yaml("ratelimit.rules: " + rules.replace("$", "limit: 5, window: 1m"));
    assertThat(failureOf(file)).contains(report);
  }
}
