package dev.ratelimit.replay;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.testsupport.DatabaseProcess;
import dev.ratelimit.testsupport.Ports;
import dev.ratelimit.testsupport.RedisProcess;
import dev.ratelimit.testsupport.SqlDatabase;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.stream.Stream;
import java.util.zip.GZIPOutputStream;
import org.apache.commons.compress.compressors.CompressorStreamFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ReplayCommandTest {

  private static final String A = "203.0.113.1";
  private static final String B = "203.0.113.2";
  private static final String ONE_A_MINUTE = "all: { paths: /**, limit: 1, window: 1m }";

  @TempDir Path dir;

  /** A row of the report's table. */
  record Row(
      long requests, long admitted, long refused, long clients, long refusedClients, long burst) {}

  record Result(int exit, String out, String err) {
    String report() {
      assertThat(exit).as(err).isZero();
      return out;
    }

    Row row(String rule) {
      String[] cells =
          report()
              .lines()
              .filter(line -> line.startsWith(rule + " "))
              .findFirst()
              .orElseThrow()
              .split(" +");
      long[] n = Arrays.stream(cells).skip(cells.length - 6).mapToLong(Long::parseLong).toArray();
      return new Row(n[0], n[1], n[2], n[3], n[4], n[5]);
    }

    String failure() {
      assertThat(exit).isEqualTo(2);
      assertThat(out).isEmpty();
      return err;
    }
  }

  private static Result run(Object... args) {
    var out = new StringWriter();
    var err = new StringWriter();
    int exit =
        ReplayCommand.commandLine()
            .setOut(new PrintWriter(out))
            .setErr(new PrintWriter(err))
            .execute(Stream.of(args).map(String::valueOf).toArray(String[]::new));
    return new Result(exit, out.toString(), err.toString());
  }

  private Path file(String name, String... lines) throws IOException {
    return Files.writeString(dir.resolve(name), String.join("\n", lines));
  }

  private Path rules(String... rules) throws IOException {
    return file("application.yml", "ratelimit.rules:\n  " + String.join("\n  ", rules));
  }

  private Path log(String... lines) throws IOException {
    return file("access.log", lines);
  }

  private static String line(int second, String client, String user, String request, int status) {
    return String.format(
        Locale.ROOT,
        "%s - %s [29/Jan/2025:10:%02d:%02d +0000] \"%s HTTP/1.1\" %d 5 \"-\" \"curl\"",
        client,
        user,
        second / 60,
        second % 60,
        request,
        status);
  }

  private static String get(int second, String client, String target) {
    return line(second, client, "-", "GET " + target, 200);
  }

  @Test
  void decidesOnTheLogsClock() throws IOException {
    Result result =
        run(
            rules(
                "exact: { paths: /**, limit: 2, window: 1m }",
                "fixed: { paths: /**, limit: 2, window: 1m, algorithm: fixed-window }"),
            log(
                get(58, A, "/"),
                get(59, A, "/"),
                get(60, A, "/"),
                get(61, A, "/"),
                get(61, B, "/"),
                get(118, A, "/")),
            "--alone");

    assertThat(result.row("exact")).isEqualTo(new Row(6, 4, 2, 2, 1, 2));
    assertThat(result.row("fixed")).isEqualTo(new Row(6, 5, 1, 2, 1, 4));
    assertThat(result.out())
        .contains("6 requests from 2 clients, 2025-01-29T10:00:58Z to 2025-01-29T10:01:58Z");
  }

  @Test
  void chargesAllOrNothingUnlessAlone() throws IOException {
    Path rules =
        rules(
            "total: { key: global, limit: 2, window: 1m }",
            "each: { key: user-id, limit: 1, window: 1m }");
    Path csv = file("trace.csv", "0,a", "1,a", "2,a", "3,b");

    Result together = run(rules, csv);
    assertThat(together.row("total")).isEqualTo(new Row(4, 2, 0, 2, 0, 2));
    assertThat(together.row("each")).isEqualTo(new Row(4, 2, 2, 2, 1, 1));
    assertThat(together.out()).contains("refuse 2 requests (50.0%) from 1 clients");
    assertThat(run(rules, csv, "--alone").row("total")).isEqualTo(new Row(4, 2, 2, 2, 2, 2));
  }

  @Test
  void reportsWhatAShadowRuleWouldRefuse() throws IOException {
    Result result =
        run(
            rules(
                "trial: { limit: 1, window: 1m, mode: shadow }", "real: { limit: 9, window: 1m }"),
            file("trace.csv", "0,a", "1,a", "2,a"));

    assertThat(result.row("trial (shadow)")).isEqualTo(new Row(3, 1, 2, 1, 1, 1));
    assertThat(result.row("real")).isEqualTo(new Row(3, 3, 0, 1, 0, 3));
    assertThat(result.out()).contains("refuse 0 requests");
  }

  @Test
  void countsByTheLoggedStatusAndBlocks() throws IOException {
    Path rules =
        rules(
            "login: { paths: /login, methods: POST, limit: 2, window: 10, count: failures, block-for: 1m }");
    int[][] attempts = {
      {0, 200}, {1, 302}, {2, 200}, {3, 401}, {4, 400}, {5, 200}, {64, 200}, {65, 200}
    };
    Path log =
        log(
            Stream.of(attempts)
                .map(at -> line(at[0], A, "-", "POST /login", at[1]))
                .toArray(String[]::new));

    assertThat(run(rules, log).row("login")).isEqualTo(new Row(8, 6, 2, 1, 1, 2));

    Result withoutStatuses = run(rules, file("trace.csv", "0,a", "1,a", "2,a", "61,a", "62,a"));
    assertThat(withoutStatuses.row("login")).isEqualTo(new Row(5, 3, 2, 1, 1, 2));
    assertThat(withoutStatuses.out())
        .contains("The log has no paths", "login: 5 request(s) have no status");

    Path table = file("table.csv", "time,client,status", "0,a,200", "1,a,200", "2,a,200");
    assertThat(run(rules, table).row("login").refused()).isZero();
  }

  @Test
  @Timeout(60)
  void neverSleepsForPacing() throws IOException {
    Result result =
        run(
            rules(
                "paced: { limit: 1, window: 1h, algorithm: leaky-bucket, burst: 3, max-wait: 1d }"),
            file("trace.csv", "0,a", "0,a", "0,a", "0,a"));

    assertThat(result.row("paced")).isEqualTo(new Row(4, 3, 1, 1, 1, 3));
    assertThat(result.out()).contains("holds 2 of its admitted requests, for up to 7200000 ms");
  }

  @Test
  void matchesRequestsAsTheFilterDoes() throws IOException {
    Result result =
        run(
            file(
                "application.properties",
                "server.servlet.contextPath=/shop/",
                "spring.mvc.servlet.path=/v1",
                "ratelimit.exempt=10.0.0.0/8",
                "ratelimit.rules.api.paths=/api/**",
                "ratelimit.rules.api.exclude-paths=/api/health",
                "ratelimit.rules.api.methods=GET",
                "ratelimit.rules.api.limit=1",
                "ratelimit.rules.api.window=60"),
            log(
                get(0, "2001:db8::1", "/shop/v1/api/a?x=1"),
                line(1, "2001:db8::2", "-", "HEAD /shop/v1/%61pi/b;c=d", 200),
                get(2, A, "/shop/v1/api/health"),
                get(3, A, "/shopping/v1/api/a"),
                line(4, A, "-", "POST /shop/v1/api/a", 200),
                get(5, "10.1.2.3", "/shop/v1/api/a")));

    assertThat(result.row("api")).isEqualTo(new Row(2, 1, 1, 1, 1, 1));
    assertThat(result.out()).contains("Matched no rule: 3. From exempt addresses: 1.");
  }

  @Test
  void noSpellingOfAPathGetsRoundARule() throws IOException {
    Path log =
        log(get(0, A, "/login"), get(1, A, "//login"), get(2, A, "/a/../login"), get(3, A, "/a//"));

    Result result = run(rules("login: { paths: /login, limit: 1, window: 1m }"), log);

    assertThat(result.row("login")).isEqualTo(new Row(3, 1, 2, 1, 1, 1));
  }

  @Test
  void anExemptProxyDoesNotExemptThoseBehindIt() throws IOException {
    Path log =
        file(
            "log.csv",
            "time,client,x_forwarded_for,path",
            "0,10.0.0.1,203.0.113.1,/",
            "1,10.0.0.1,203.0.113.2,/",
            "2,10.0.0.1,,/");

    Result result =
        run(
            rules("all: { paths: /**, limit: 1, window: 1m }"),
            log,
            "--set=ratelimit.exempt=10.0.0.0/8");

    assertThat(result.row("all")).isEqualTo(new Row(2, 1, 1, 1, 1, 1));
    assertThat(result.out()).contains("From exempt addresses: 1.");
  }

  @Test
  void readsTheKeysAndTiersThatALogHas() throws IOException {
    String scope = "{ paths: '/t/{id}', limit: 1, window: 1m, ";
    Result result =
        run(
            rules(
                "user: " + scope + "key: user-id }",
                "param: " + scope + "key: 'param:k' }",
                "path: " + scope + "key: 'path:id' }",
                "agent: " + scope + "key: 'header:user-agent' }",
                "tiered: " + scope + "key: global, tier-by: user-id, tiers.ann.limit: 2 }"),
            log(
                line(0, A, "ann", "GET /t/1?k=a+b", 200),
                line(1, B, "ann", "GET /t/2?x&k=a%20b", 200),
                line(2, B, "bob", "GET /t/3?k=c", 200)),
            "--alone");

    assertThat(result.row("user")).isEqualTo(new Row(3, 2, 1, 2, 1, 1));
    assertThat(result.row("param")).isEqualTo(new Row(3, 2, 1, 2, 1, 1));
    assertThat(result.row("path")).isEqualTo(new Row(3, 3, 0, 3, 0, 1));
    assertThat(result.row("agent")).isEqualTo(new Row(3, 1, 2, 1, 1, 1));
    assertThat(result.row("tiered")).isEqualTo(new Row(3, 2, 1, 2, 1, 2));
    assertThat(result.out()).doesNotContain("where a line has no", A, "bob");
  }

  @Test
  void saysWhatItAssumed() throws IOException {
    String scope = "{ paths: /**, limit: 1, window: 1m, ";
    Result result =
        run(
            rules(
                "keyed: " + scope + "key: client-id }",
                "tenant: " + scope + "key: 'bean:tenants' }",
                "roles: " + scope + "tier-by: role, tiers.pro.limit: 9 }",
                "spel: "
                    + scope
                    + "when: '@plans.isFree(#request)', cost: '#request.contentLength' }",
                "annotated: { limit: 1, window: 1m }"),
            log(get(0, A, "/"), line(1, A, "-", "OPTIONS /", 200), get(2, B, "/")),
            "--alone");

    assertThat(Stream.of("keyed", "tenant", "roles", "spel").map(result::row))
        .containsOnly(new Row(3, 2, 1, 2, 1, 1));
    assertThat(result.row("annotated").requests()).isZero();
    assertThat(result.out())
        .contains(
            "keyed: where a line has no user or header X-API-Key, the client's address stood in",
            "tenant: where a line has no answer from the KeyResolver bean",
            "roles: where a line has no role, the rule's own limit applied",
            "spel: the 'when' expression was not evaluated",
            "spel: the 'cost' expression was not evaluated, and taken as 1",
            "annotated: not replayed",
            "1 OPTIONS request(s)");
  }

  @Test
  void saysWhatItCannotReplay() throws IOException {
    String scope = "{ paths: /**, limit: 1, window: 1m, ";
    Path rules =
        rules(
            "partner: { hosts: partner.example, limit: 1, window: 1m }",
            "streams: { paths: /**, limit: 1, algorithm: concurrency }",
            "tokens: " + scope + "actual-cost: '#response.status' }",
            "patient: " + scope + "max-wait: 2m }",
            "spel: " + scope + "key: '#request.serverName' }");

    for (Path log : List.of(log(get(0, A, "/"), get(1, A, "/")), file("a.csv", "0,a", "1,a"))) {
      Result result = run(rules, log, "--alone");

      assertThat(result.row("partner").requests()).isZero();
      assertThat(result.row("streams").requests()).isZero();
      assertThat(Stream.of("tokens", "patient", "spel").map(result::row))
          .containsOnly(new Row(2, 1, 1, 1, 1, 1));
      assertThat(result.out())
          .contains(
              "partner: not replayed. It limits the application's own calls",
              "streams: not replayed. It limits requests in flight",
              "tokens: a log has no 'actual-cost', so the estimate of 1 stood",
              "patient: no request waited",
              "spel: where a line has no request for the expression to read");
    }
  }

  @Test
  void replaysACalendarQuotaInItsZone() throws IOException {
    Path rules = rules("monthly: { limit: 2, window: month, time-zone: Europe/Berlin }");
    Path csv =
        file(
            "trace.csv",
            "2026-01-02T10:00:00Z,a",
            "2026-01-30T10:00:00Z,a",
            "2026-01-31T22:59:59Z,a",
            "2026-01-31T23:00:00Z,a",
            "2026-01-31T23:00:01Z,a",
            "2026-02-28T10:00:00Z,a");

    Result result = run(rules, csv);

    assertThat(result.row("monthly")).isEqualTo(new Row(6, 4, 2, 1, 1, 2));
    assertThat(result.out()).contains("2/month", "monthly: nothing of the first period's quota");
    try (RedisProcess redis = RedisProcess.start()) {
      assertThat(run(rules, csv, "--redis=redis://" + redis.address()).report())
          .isEqualTo(result.report());
    }
  }

  @Test
  void givesBackTheLoginsThatALogShows() throws IOException {
    Result result =
        run(
            rules("login: { paths: /login, limit: 2, window: 1m, count: failed-logins }"),
            log(
                line(0, A, "ann", "POST /login", 200),
                line(1, A, "ann", "POST /login", 401),
                line(2, A, "-", "POST /login", 302),
                line(3, A, "ann", "POST /login", 200)));

    assertThat(result.row("login")).isEqualTo(new Row(4, 3, 1, 1, 1, 2));
    assertThat(result.out()).contains("login: only a line with a user");
  }

  @Test
  void leavesOutWhatTheFilterLeavesOut() throws IOException {
    Result result =
        run(
            rules(
                "passwords: { paths: /**, limit: 9, window: 1m, count: failed-logins }",
                "everything: { paths: /**, limit: 9, window: 1m }"),
            log(
                line(0, A, "-", "GET /actuator/health/liveness", 200),
                line(1, A, "-", "GET /page", 200),
                line(2, A, "ann", "GET /page", 401),
                line(3, A, "-", "POST /login", 302)));

    assertThat(result.row("everything").admitted()).isEqualTo(3);
    assertThat(result.row("passwords").admitted()).isEqualTo(2);
  }

  @Test
  void appliesProfilesPlaceholdersAndOverrides() throws IOException {
    Path rules = rules("api: { limit: '${quota:1}', window: 1m }");
    file("application-prod.yml", "quota: 2", "ratelimit.enabled: false");
    Path csv = file("trace.csv", "0,a", "0,a", "0,a", "0,a");

    assertThat(run(rules, csv).row("api").admitted()).isEqualTo(1);
    assertThat(run(rules, csv, "--profile=prod").row("api").admitted()).isEqualTo(2);
    assertThat(run(rules, csv, "--set=ratelimit.rules.api.limit=3").row("api").admitted())
        .isEqualTo(3);
  }

  @Test
  void mergesFilesAndCountsWhatItCannotRead() throws IOException {
    Path older = dir.resolve("access.log.1.gz");
    try (OutputStream out = new GZIPOutputStream(Files.newOutputStream(older))) {
      out.write((get(0, A, "/") + "\n" + get(120, A, "/")).getBytes(UTF_8));
    }
    Path newer =
        log("torn line", get(60, A, "/"), "", get(121, A, "/"), get(122, A, "/").substring(0, 50));

    Result result = run(rules(ONE_A_MINUTE), newer, older, "--reorder=0");

    assertThat(result.row("all")).isEqualTo(new Row(4, 3, 1, 1, 1, 1));
    assertThat(result.out())
        .contains(
            "Unreadable lines: 2",
            "access.log, line 1: it is in no known format",
            "access.log, line 5: it does not fit the access log");
  }

  @Test
  void sortsLinesWithinReachAndLeavesOutTheRest() throws IOException {
    Path rules = rules(ONE_A_MINUTE);
    Path csv = file("trace.csv", "9999999999,b", "60,a", "0,a", "180,a", "240,a", "300,a", "120,a");

    assertThat(run(rules, csv).row("all")).isEqualTo(new Row(7, 7, 0, 2, 0, 1));
    Result near = run(rules, csv, "--reorder=2");
    assertThat(near.row("all")).isEqualTo(new Row(6, 6, 0, 2, 0, 1));
    assertThat(near.out()).contains("too far out of order: 1.");
  }

  @Test
  void readsASpreadsheetsCsv() throws IOException {
    Path csv =
        file(
            "trace.csv",
            "\uFEFFsep=;\r",
            "Client;Note;Time\r",
            "\"a\";x;5\r",
            ";;\r",
            "Client;Note;Time\r",
            "a; ;6\r");

    Result result = run(rules(ONE_A_MINUTE), csv);

    assertThat(result.row("all")).isEqualTo(new Row(2, 1, 1, 1, 1, 1));
    assertThat(result.out()).contains("Unreadable lines: 0");
  }

  @Test
  void choosesTheClientAsTheFilterDoes() throws IOException {
    Path rules = rules(ONE_A_MINUTE);
    Path log =
        log(
            get(0, "10.0.1.9", "/") + " \"" + A + '"',
            get(1, "10.0.1.9", "/") + " \"" + A + ", " + B + '"',
            get(2, A, "/") + " \"198.51.100.7\"");

    Row trusting = new Row(3, 2, 1, 2, 1, 1);
    assertThat(run(rules, log, "--set=ratelimit.trusted-proxies=10.0.0.0/8").row("all"))
        .isEqualTo(trusting);
    assertThat(run(rules, log, "--set=server.forward-headers-strategy=native").report())
        .contains("1 line(s) have forwarded addresses that the filter would ignore");
    assertThat(run(rules, log).report()).contains("3 line(s) have forwarded addresses");
  }

  @Test
  void readsTheHeadersThatRulesAskFor() throws IOException {
    Path rules =
        rules(
            "keyed: { paths: /**, limit: 1, window: 1m, key: client-id }",
            "tenant: { paths: /**, limit: 1, window: 1m, key: 'header:X-Tenant' }");
    String json = "{'ts':1738144800,'ip':'::1','uri':'/','http_x_api_key':'%s','org':'%s'}";
    Path log =
        log(
            Stream.of(
                    json.formatted("k1", "a"), json.formatted("k2", "a"), json.formatted("k3", "b"))
                .map(line -> line.replace('\'', '"'))
                .toArray(String[]::new));

    Result result = run(rules, log, "--alone", "--field=header:X-Tenant=org", "--field=user=who");

    assertThat(result.row("keyed").clients()).isEqualTo(3);
    assertThat(result.row("tenant").clients()).isEqualTo(2);
    assertThat(result.out())
        .contains("JSON lines (time=ts, client=ip, path=uri,", "--field user=who was not used")
        .contains("3 line(s) have no method");
    assertThat(run(rules, log, "--field=colour=a").failure())
        .startsWith("--field knows no 'colour'");
  }

  @Test
  void readsFilesAsWindowsNamesAndSavesThem() throws IOException {
    Path rules = Files.move(rules(ONE_A_MINUTE), dir.resolve("rules.YML"));
    Path csv = dir.resolve("TRACE.TXT");
    Files.writeString(csv, "\uFEFFTime\tClient\r\n5\ta\r\n6\ta\0\r\n", StandardCharsets.UTF_16LE);

    assertThat(run(rules, csv).row("all")).isEqualTo(new Row(2, 1, 1, 1, 1, 1));
  }

  @ParameterizedTest
  @CsvSource({"GZ,gz", "bz2,bzip2", "xz,xz", "zst,zstd"})
  void unpacksJoinedArchives(String extension, String compression) throws IOException {
    Path log = Files.createFile(dir.resolve("access.log." + extension));
    for (String client : List.of(A, B)) {
      try (OutputStream out =
          new CompressorStreamFactory()
              .createCompressorOutputStream(
                  compression, Files.newOutputStream(log, StandardOpenOption.APPEND))) {
        out.write((get(0, client, "/") + "\n").getBytes(UTF_8));
      }
    }

    assertThat(run(rules(ONE_A_MINUTE), log).row("all").clients()).isEqualTo(2);
  }

  @Test
  void rejectsBadRulesInTheStartersWords() throws IOException {
    Path csv = file("trace.csv", "0,a");

    assertThat(run(rules("api: { limit: 1, window: soon }"), csv).failure())
        .startsWith("ratelimit.rules.api.window = 'soon'")
        .contains("Accepted:")
        .hasLineCount(1);
    assertThat(run(rules("api: { limit: 1, window: 1, paths: /a** }"), csv).failure())
        .startsWith("ratelimit.rules.api.paths = '/a**'");
    assertThat(run(rules("api: { limit: 1, window: 1, when: '#request.colour' }"), csv).failure())
        .contains("HttpServletRequest has no colour");
    assertThat(run(rules("api: {"), csv).failure()).startsWith("Cannot read").contains("line 2");
    assertThat(run(file("empty.yml", "a: b"), csv).failure()).startsWith("There are no rules");
  }

  @Test
  void rejectsInputThatAllowsNoReport() throws IOException {
    Path rules = rules(ONE_A_MINUTE);
    Path log = log(get(0, A, "/"));

    assertThat(run(dir.resolve("none.yml"), log).failure()).startsWith("There is no rules file");
    assertThat(run(rules, dir.resolve("none.log")).failure()).startsWith("Cannot read");
    assertThat(run(rules, file("plain.gz", "0,a")).failure()).contains("not in the .gz format");
    assertThat(run(rules, file("empty.log")).failure()).startsWith("There are no requests");
    assertThat(run(rules, file("us.csv", "01/02/2025 10:00,a")).failure())
        .contains("No line of", "ISO 8601");
    assertThat(run(rules, log, file("trace.csv", "0,a")).failure())
        .contains("cannot be replayed together");
    assertThat(run(rules, log, "--reorder=-1").failure()).contains("negative");
  }

  @Test
  void usesASharedStoreOnlyWhenToldAndThenAgreesWithMemory() throws IOException {
    List<String> rules = new ArrayList<>();
    for (String algorithm :
        List.of(
            "sliding-window",
            "sliding-window-log",
            "sliding-window-counter",
            "fixed-window",
            "token-bucket",
            "leaky-bucket")) {
      rules.add(algorithm + ": { paths: /**, limit: 5, window: 20, algorithm: " + algorithm + " }");
    }
    rules.add("monthly: { paths: /**, limit: 25, window: month, store: jdbc }");
    rules.add("leased: { paths: /**, key: global, limit: 9, window: 20, store: redis, lease: 4 }");
    rules.add("failures: { paths: /**, limit: 2, window: 20, count: failures, block-for: 5 }");
    var random = new Random(1);
    String[] lines = new String[60];
    Arrays.setAll(
        lines,
        i ->
            line(
                random.nextInt(60),
                random.nextBoolean() ? A : B,
                "-",
                "GET /",
                random.nextBoolean() ? 200 : 404));
    Path log = log(lines);

    try (RedisProcess redis = RedisProcess.start()) {
      Path file =
          file(
              "application.yml",
              "spring.data.redis.url: redis://" + redis.address(),
              "ratelimit.store: redis",
              "ratelimit.redis.key-prefix: live",
              "ratelimit.redis.url: redis://" + Ports.LOOPBACK + ":" + Ports.free(),
              "ratelimit.rules:\n  " + String.join("\n  ", rules));
      redis.command("SET", "live:1:key", "kept");

      Result alone = run(file, log, "--alone");
      Result together = run(file, log);
      assertThat(alone.row("token-bucket").refused()).isPositive();
      assertThat(redis.command("INFO", "commandstats")).doesNotContain("eval", "script");

      String option = "--redis=redis://" + redis.address();
      assertThat(run(file, log, "--alone", option).report()).isEqualTo(alone.report());
      assertThat(run(file, log, option).report()).isEqualTo(together.report());
      assertThat(redis.command("INFO", "commandstats")).contains("evalsha");
      assertThat(redis.command("KEYS", "*")).isEqualTo("live:1:key");

      for (SqlDatabase database : SqlDatabase.values()) {
        try (DatabaseProcess server = DatabaseProcess.start(database)) {
          assertThat(run(file, log, "--jdbc=" + server.url()).report())
              .isEqualTo(together.report());
          assertThat(
                  server.execute(
                      "SELECT 1 FROM information_schema.tables WHERE table_name LIKE 'ratelimit%'"))
              .isEmpty();
          server.kill();
          assertThat(run(file, log, "--jdbc=" + server.url()).failure())
              .contains("--jdbc: ", "refused");
        }
      }
    }
  }

  @Test
  void givesNoReportIfRedisFails() throws IOException {
    try (RedisProcess full = RedisProcess.start("--maxmemory", "1")) {
      Result result =
          run(rules(ONE_A_MINUTE), log(get(0, A, "/")), "--redis=redis://" + full.address());

      assertThat(result.failure()).contains("The store failed", "OOM");
    }
  }
}
