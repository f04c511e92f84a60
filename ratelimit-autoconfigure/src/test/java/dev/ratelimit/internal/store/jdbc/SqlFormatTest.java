package dev.ratelimit.internal.store.jdbc;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Decision;
import dev.ratelimit.algorithm.BuiltInAlgorithm;
import dev.ratelimit.algorithm.Quota;
import dev.ratelimit.store.Client;
import dev.ratelimit.store.Keyspace;
import dev.ratelimit.testsupport.SqlDatabase;
import java.util.HexFormat;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Format version 1. Databases hold such rows, so never change a literal here. */
class SqlFormatTest {

  private static final long START = 1_800_000_000_000L;
  private static final String ID = "1ebvPtVaeKkJIc_chjilcxUfr1r";
  private static final String STATE = "0180a0f1c2b1340300";

  private static Client alice(SqlInstance instance) {
    var keyspace = Keyspace.of("api", "slidingwindow", BuiltInAlgorithm.SLIDING_WINDOW, 60_000);
    return new Client(instance.store(), keyspace, "alice", Quota.of(10, 60_000));
  }

  private static void insert(SqlInstance instance, String state) {
    instance.inSession(
        session ->
            session
                .jdbc()
                .update(
                    "INSERT INTO " + instance.table + " VALUES (?, ?, ?)",
                    ID,
                    START + 60_000,
                    HexFormat.of().parseHex(state)));
  }

  @ParameterizedTest
  @EnumSource
  void isWritten(SqlDatabase database) {
    try (var instance = SqlInstance.started(database, () -> START)) {
      instance.store().clear();
      alice(instance).take(3);
      alice(instance).withKey("only asked about").check(1);

      List<String> rows =
          instance.inSession(
              session ->
                  session
                      .jdbc()
                      .query(
                          "SELECT id, expires_at, state FROM " + instance.table,
                          (row, number) ->
                              row.getString(1)
                                  + " "
                                  + row.getLong(2)
                                  + " "
                                  + HexFormat.of().formatHex(row.getBytes(3))));
      assertThat(rows).containsExactly(ID + " 1800000060000 " + STATE);
    }
  }

  @ParameterizedTest
  @EnumSource
  void isRead(SqlDatabase database) {
    try (var instance = SqlInstance.started(database, () -> START + 1000)) {
      insert(instance, STATE);

      Decision refusal = alice(instance).take(8);

      assertThat(refusal.remaining()).isEqualTo(7);
      assertThat(refusal.retryAfter()).hasSeconds(59);
    }
  }

  @Test
  void aDamagedStateStartsAfresh() {
    try (var instance = SqlInstance.started(SqlDatabase.POSTGRESQL, () -> START)) {
      insert(instance, "ff");

      assertThat(alice(instance).takeAll()).isEqualTo(10);
    }
  }
}
