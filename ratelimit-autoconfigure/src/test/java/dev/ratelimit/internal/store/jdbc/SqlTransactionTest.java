package dev.ratelimit.internal.store.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ratelimit.Decision;
import dev.ratelimit.algorithm.Algorithm;
import dev.ratelimit.algorithm.BuiltInAlgorithm;
import dev.ratelimit.algorithm.Quota;
import dev.ratelimit.store.Charge;
import dev.ratelimit.store.Client;
import dev.ratelimit.testsupport.PgBouncer;
import dev.ratelimit.testsupport.Poll;
import dev.ratelimit.testsupport.SharedDatabase;
import dev.ratelimit.testsupport.SqlDatabase;
import dev.ratelimit.testsupport.SqlServer;
import java.io.IOException;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntFunction;
import java.util.function.LongSupplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** What the transactions guarantee, with several instances at once. */
class SqlTransactionTest {

  @ParameterizedTest
  @EnumSource
  void instancesAreExactFromAKeysFirstUseAndNeverDeadlock(SqlDatabase database) {
    race(SharedDatabase.of(database).url());
  }

  @Test
  void theyAreBehindAPoolerInTransactionModeToo() {
    try (var pooler = new PgBouncer(SharedDatabase.of(SqlDatabase.POSTGRESQL))) {
      race(pooler.url());

      // The pooler takes its sessions in turn, so this visits them all.
      for (int i = 0; i < 20; i++) {
        assertThat(pooler.execute("SELECT name FROM pg_prepared_statements")).isEmpty();
        assertThat(
                pooler.execute(
                    "SELECT name FROM pg_settings WHERE source = 'session' AND name NOT IN ('application_name', 'extra_float_digits', 'client_encoding', 'DateStyle', 'TimeZone')"))
            .isEmpty();
      }
    }
  }

  /**
   * Four instances start together on no table, and charge the same new keys in their own orders.
   */
  private static void race(String url) {
    String table = SqlInstance.newTable();
    List<SqlInstance> instances = together(4, number -> new SqlInstance(url, table).start());
    try {
      instances.forEach(instance -> instance.spy.failures.clear());
      for (int round = 0; round < 25; round++) {
        int seed = round;
        List<Integer> admitted =
            together(
                4, number -> admitted(instances.get(number), seed, new Random(4 * seed + number)));
        assertThat(admitted.stream().mapToInt(each -> each).sum()).isEqualTo(8 * 10);
      }
      assertThat(instances).allSatisfy(instance -> assertThat(instance.spy.failures).isEmpty());
    } finally {
      instances.forEach(SqlInstance::close);
    }
  }

  /** Asks five times for each of eight pairs of keys, and for a key that then expires at once. */
  private static int admitted(SqlInstance instance, int round, Random random) {
    List<List<Charge>> requests = new ArrayList<>();
    for (int i = 0; i < 8 * 5; i++) {
      List<Charge> charges = new ArrayList<>();
      charges.add(instance.client(round + " left " + i % 8).charge(1));
      charges.add(instance.client(round + " right " + i % 8).charge(1));
      charges.add(
          Client.of(instance.store(), BuiltInAlgorithm.FIXED_WINDOW, Quota.of(1000, 1))
              .withKey("" + random.nextInt(200))
              .charge(1));
      Collections.shuffle(charges, random);
      requests.add(charges);
    }
    Collections.shuffle(requests, random);
    return (int)
        requests.stream().map(instance.store()::acquire).toList().stream()
            .filter(answer -> answer.join().stream().allMatch(Decision::allowed))
            .count();
  }

  private static <T> List<T> together(int threads, IntFunction<T> task) {
    return IntStream.range(0, threads)
        .mapToObj(
            number ->
                CompletableFuture.supplyAsync(
                    () -> task.apply(number), run -> new Thread(run).start()))
        .toList()
        .stream()
        .map(CompletableFuture::join)
        .toList();
  }

  @ParameterizedTest
  @EnumSource
  void allWhoWaitShareOneTransaction(SqlDatabase database) {
    try (var instance = SqlInstance.on(database).start()) {
      long before = instance.transactions.get();
      List<CompletableFuture<List<Decision>>> answers = new ArrayList<>();

      instance.whileBusy(
          () ->
              IntStream.range(0, 300)
                  .forEach(
                      i ->
                          answers.add(
                              instance
                                  .store()
                                  .acquire(List.of(instance.client("" + i % 20).charge(1))))));

      assertThat(answers.stream().map(answer -> answer.join().get(0).allowed()))
          .containsExactlyElementsOf(IntStream.range(0, 300).mapToObj(i -> i < 200).toList());
      assertThat(instance.transactions.get() - before).isEqualTo(1);
    }
  }

  @ParameterizedTest
  @EnumSource
  void aTransactionTakesTwoRoundTripsOrFiveOnMySql(SqlDatabase database) throws IOException {
    SqlServer server = SharedDatabase.of(database);
    try (var relay = new CountingRelay(server);
        var instance =
            new SqlInstance(server.urlThrough(relay.port()), SqlInstance.newTable())
                .withoutSweeps()
                .start()) {
      List<Integer> trips = new ArrayList<>();
      for (int i = 0; i < 21; i++) {
        int before = relay.roundTrips.get();
        instance.client("" + i).take(1);
        trips.add(relay.roundTrips.get() - before);
      }

      // The median, since a change of connection may fall into any one of them.
      Collections.sort(trips);
      assertThat(trips.get(10)).isEqualTo(server.url().startsWith("jdbc:mysql") ? 5 : 2);
    }
  }

  @ParameterizedTest
  @EnumSource
  void theTimeIsTheDatabasesOnceTheRowIsLocked(SqlDatabase database) throws SQLException {
    try (var instance = SqlInstance.on(database).withoutSweeps().start();
        Connection other = DriverManager.getConnection(SharedDatabase.of(database).url())) {
      Client client = instance.client("alice");
      client.take(1);
      other.setAutoCommit(false);
      other.createStatement().execute("SELECT id FROM " + instance.table + " FOR UPDATE");
      CompletableFuture<List<Decision>> waiting =
          instance.store().acquire(List.of(client.charge(1)));
      String waiters =
          database == SqlDatabase.POSTGRESQL
              ? "SELECT 1 FROM pg_locks WHERE NOT granted"
              : "SELECT 1 FROM information_schema.processlist WHERE info LIKE 'INSERT INTO `"
                  + instance.table
                  + "%'";
      Poll.until("it waits", () -> !SharedDatabase.of(database).execute(waiters).isEmpty());
      String clock =
          database == SqlDatabase.POSTGRESQL
              ? "extract(epoch FROM now())"
              : "UNIX_TIMESTAMP(NOW(3))";
      LongSupplier now =
          () ->
              Long.parseLong(
                  SharedDatabase.of(database).execute("SELECT FLOOR(1000 * " + clock + ")").get(0));
      long released = now.getAsLong();
      other.commit();

      assertThat(waiting.join().get(0).decidedAt()).isBetween(released, now.getAsLong());
    }
  }

  @ParameterizedTest
  @EnumSource
  void anInstanceThatHangsLosesItsLocksAndIsChargedOnlyIfItAnswers(SqlDatabase database) {
    var clock = new InterruptingClock();
    try (var hanging =
            SqlInstance.on(database)
                .timeout(Duration.ofSeconds(1))
                .clock(clock)
                .withoutSweeps()
                .start();
        var other = new SqlInstance(SharedDatabase.of(database).url(), hanging.table).start()) {
      var seenByOther = new CompletableFuture<Decision>();
      clock.inNextTransaction(() -> seenByOther.complete(other.client("alice").take(1)));

      boolean answered =
          hanging
              .store()
              .acquire(List.of(hanging.client("alice").charge(5)))
              .handle((decisions, failure) -> failure == null)
              .join();

      assertThat(seenByOther.join().remaining()).isEqualTo(9);
      assertThat(other.client("alice").remaining()).isEqualTo(answered ? 4 : 9);
    }
  }

  @ParameterizedTest
  @EnumSource
  void aFloodOnAnExhaustedKeyDoesNotReachTheDatabase(SqlDatabase database) {
    try (var instance = SqlInstance.on(database).withLocalRefusals().start()) {
      Client client = instance.client("alice");
      client.take(9);
      long before = instance.transactions.get();

      assertThat(IntStream.range(0, 5000).filter(i -> client.take(3).allowed())).isEmpty();

      assertThat(instance.transactions.get() - before).isBetween(1L, 50L);
    }
  }

  @Test
  void aFaultyAlgorithmFailsOnlyItsOwnRequests() {
    try (var instance = SqlInstance.on(SqlDatabase.POSTGRESQL).start()) {
      Algorithm throwing =
          () -> {
            throw new IllegalStateException("a bug");
          };
      List<CompletableFuture<List<Decision>>> answers = new ArrayList<>();
      instance.whileBusy(
          () ->
              Stream.of(
                      Client.of(instance.store(), throwing, SqlInstance.TEN_A_YEAR),
                      instance.client("alice"))
                  .forEach(
                      client -> answers.add(instance.store().acquire(List.of(client.charge(1))))));

      assertThatThrownBy(answers.get(0)::join).hasRootCauseMessage("a bug");
      assertThat(answers.get(1).join().get(0).remaining()).isEqualTo(9);
      assertThat(instance.health.isUp()).isTrue();
    }
  }
}
