package dev.ratelimit.sample;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.testsupport.SharedDatabase;
import dev.ratelimit.testsupport.SqlDatabase;
import dev.ratelimit.testsupport.SqlServer;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Two instances on one PostgreSQL. The first has a migration that creates the table. */
class PaidApiOnSqlTest extends PaidApiContract {

  private final SqlServer postgres = SharedDatabase.of(SqlDatabase.POSTGRESQL);

  @Override
  List<Instance> start(Map<String, Object> beans) {
    return List.of(start(beans, "always"), start(beans, "never"));
  }

  private Instance start(Map<String, Object> beans, String migrates) {
    return new Instance(
        beans,
        "spring.profiles.active=jdbc",
        "spring.datasource.url=" + postgres.url(),
        "spring.sql.init.mode=" + migrates,
        "spring.sql.init.schema-locations=classpath:count-tables.sql,classpath:dev/ratelimit/jdbc/schema-postgresql.sql",
        "ratelimit.jdbc.timeout=5s");
  }

  @Override
  String store() {
    return "jdbc";
  }

  @Test
  void migrationsRunBeforeTheLimiterLooksForItsTable() {
    assertThat(postgres.execute("SELECT tables FROM before_migration")).containsExactly("0");
  }
}
