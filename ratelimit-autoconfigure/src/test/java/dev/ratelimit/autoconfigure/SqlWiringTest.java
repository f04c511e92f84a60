package dev.ratelimit.autoconfigure;

import static dev.ratelimit.autoconfigure.Setup.admitted;
import static org.assertj.core.api.Assertions.assertThat;

import com.zaxxer.hikari.HikariDataSource;
import dev.ratelimit.algorithm.Algorithm;
import dev.ratelimit.testsupport.SharedDatabase;
import dev.ratelimit.testsupport.SqlDatabase;
import dev.ratelimit.testsupport.SqlServer;
import java.util.Map;
import java.util.UUID;
import java.util.function.Supplier;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.datasource.LazyConnectionDataSourceProxy;
import org.springframework.jdbc.datasource.TransactionAwareDataSourceProxy;
import org.springframework.jdbc.datasource.lookup.AbstractRoutingDataSource;
import org.springframework.transaction.support.TransactionTemplate;

/** {@code store: jdbc} in an application. */
class SqlWiringTest {

  private static final String H2 = "jdbc:h2:mem:";

  private final SqlServer postgres = SharedDatabase.of(SqlDatabase.POSTGRESQL);
  private final String table = "t" + UUID.randomUUID().toString().replace("-", "");
  private final ApplicationContextRunner withoutDataSource =
      Setup.PLAIN.withPropertyValues(
          "ratelimit.store=jdbc",
          "ratelimit.jdbc.table=" + table,
          "ratelimit.jdbc.timeout=30s",
          "ratelimit.failure-policy=closed",
          "ratelimit.rules.api.limit=4",
          "ratelimit.rules.api.window=300d");
  private final ApplicationContextRunner app = on(this::plain);

  private DataSource plain() {
    return new DriverManagerDataSource(postgres.url());
  }

  private ApplicationContextRunner on(Supplier<DataSource> dataSource) {
    return withoutDataSource.withBean("dataSource", DataSource.class, dataSource);
  }

  private static String failureOf(ApplicationContextRunner app) {
    var report = new StringBuilder();
    app.run(context -> report.append(Setup.analysisOf(context.getStartupFailure())));
    return report.toString();
  }

  private static DataSource routing(
      ThreadLocal<String> tenant, DataSource forTenant, DataSource otherwise) {
    var routing =
        new AbstractRoutingDataSource() {
          @Override
          protected Object determineCurrentLookupKey() {
            return tenant.get();
          }
        };
    routing.setTargetDataSources(Map.of("acme", forTenant));
    routing.setDefaultTargetDataSource(otherwise);
    routing.afterPropertiesSet();
    return routing;
  }

  @Test
  void usageOutlivesTheApplicationAndIsItsOwn() {
    app.run(context -> assertThat(admitted(context, "api", 3)).isEqualTo(3));
    app.run(context -> assertThat(admitted(context, "api", 3)).isEqualTo(1));
    app.withPropertyValues("spring.application.name=blog")
        .run(context -> assertThat(admitted(context, "api", 9)).isEqualTo(4));
    app.withPropertyValues("spring.application.name=shop", "ratelimit.jdbc.key-prefix=blog")
        .run(context -> assertThat(admitted(context, "api", 9)).isZero());
  }

  @Test
  void aRollbackUndoesNoCharge() {
    on(() -> new TransactionAwareDataSourceProxy(new LazyConnectionDataSourceProxy(plain())))
        .run(
            context -> {
              DataSource dataSource = context.getBean(DataSource.class);
              new TransactionTemplate(new DataSourceTransactionManager(dataSource))
                  .executeWithoutResult(
                      transaction -> {
                        new JdbcTemplate(dataSource).execute("CREATE TABLE undone (id int)");
                        assertThat(admitted(context, "api", 3)).isEqualTo(3);
                        transaction.setRollbackOnly();
                      });

              assertThat(postgres.execute("SELECT 1 FROM pg_tables WHERE tablename = 'undone'"))
                  .isEmpty();
              assertThat(admitted(context, "api", 3)).isEqualTo(1);
            });
  }

  @Test
  void aRoutingDataSourceLeadsToItsDefaultWhoeverCalls() {
    var tenant = new InheritableThreadLocal<String>();
    tenant.set("acme");

    on(() -> routing(tenant, new DriverManagerDataSource(H2), plain()))
        .run(context -> assertThat(admitted(context, "api", 9)).isEqualTo(4));
    assertThat(failureOf(on(() -> routing(tenant, plain(), null))))
        .contains("no connection outside a request", "default target");
  }

  @Test
  void anotherDatabaseStopsStartUpByName() {
    assertThat(failureOf(on(() -> new DriverManagerDataSource(H2))))
        .contains("leads to H2", "PostgreSQL, MySQL or MariaDB");
  }

  @Test
  void aMissingDataSourceStopsStartUp() {
    assertThat(failureOf(withoutDataSource))
        .contains("ratelimit.store", "no DataSource", "spring-boot-starter-jdbc");
  }

  @Test
  void aPoolOfOneStopsStartUpRatherThanTheApplicationsQueries() {
    try (var pool = new HikariDataSource()) {
      pool.setJdbcUrl(postgres.url());
      pool.setMaximumPoolSize(1);
      assertThat(failureOf(on(() -> pool))).contains("maximum-pool-size of 2");
    }
  }

  @Test
  void amongSeveralDataSourcesOneMustBeChosen() {
    var two =
        on(() -> new DriverManagerDataSource(H2))
            .withBean("other", DataSource.class, () -> new DriverManagerDataSource(H2));

    assertThat(failureOf(two)).contains("several DataSource beans", "other", "@Primary");
    two.withBean("rateLimitDataSource", DataSource.class, this::plain)
        .run(context -> assertThat(admitted(context, "api", 9)).isEqualTo(4));
  }

  @Test
  void theDatabaseIsLeftAloneUnlessARuleAsksForIt() {
    app.withPropertyValues("ratelimit.store=memory")
        .run(context -> assertThat(admitted(context, "api", 9)).isEqualTo(4));

    assertThat(postgres.execute("SELECT 1 FROM pg_tables WHERE tablename = '" + table + "'"))
        .isEmpty();
  }

  @Test
  void anAlgorithmMustSayHowItsStateIsSaved() {
    var own =
        app.withBean("unsaved", Algorithm.class, () -> new WiringTest.Doubled(null))
            .withPropertyValues("ratelimit.rules.api.algorithm=unsaved");

    assertThat(failureOf(own)).contains("'unsaved'", "rule 'api'", "SavableUsage");
  }
}
